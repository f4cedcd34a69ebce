import { useEffect, useState } from 'preact/hooks';
import { visible } from './visible.js';

/** Views live in the fragment, so a link works under any prefix and needs nothing of the server. */
function parse() {
  const [path = '', ...rest] = location.hash.slice(1).split('?');
  return { path: path.split('/').filter(Boolean), query: new URLSearchParams(rest.join('?')) };
}

export function useRoute(): ReturnType<typeof parse> {
  const [route, setRoute] = useState(parse);
  useEffect(() => {
    const follow = () => setRoute(parse());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}

/** It adds no step for the back button, and the views follow at once, as a field that is being typed in needs. */
export function replaceRoute(link: string): void {
  history.replaceState(null, '', link);
  dispatchEvent(new Event('hashchange'));
}

export function pipelineLink(name: string, tab = '', query?: Record<string, string>): string {
  return `#/pipelines/${name}${tab && `/${tab}`}${query ? `?${new URLSearchParams(query)}` : ''}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${visible(title)} · Headrace`;
  }, [title]);
}
