import { render } from 'preact';
import 'uplot/dist/uPlot.min.css';
import { App } from './app.js';
import { showHiddenCharacters } from './kit/visible.js';
import logo from './styles/logo.svg';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/cards.css';
import './styles/tables.css';
import './styles/graph.css';
import './styles/preview.css';

showHiddenCharacters();
document.head.append(Object.assign(document.createElement('link'), { rel: 'icon', href: logo }));
render(<App />, document.body.appendChild(document.createElement('div')));
