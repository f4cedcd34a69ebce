import t from 'tap';
import { churn } from './churn.js';

t.test('60 streams amid disconnects, replaces and destroys', (t) => churn(t, 60, 5));
