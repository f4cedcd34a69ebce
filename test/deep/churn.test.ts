import t from 'tap';
import { churn } from '../faults/churn.js';

t.test('1,000 streams amid disconnects, replaces and destroys', (t) => churn(t, 1000, 10));
