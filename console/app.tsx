import { useEffect, useRef } from 'preact/hooks';
import { describeServer } from './api/routes.js';
import { useAccess } from './api/token.js';
import { useRequest } from './api/use-request.js';
import { Failure, Loading } from './components/states.js';
import { Toasts } from './components/toasts.js';
import { capitalized } from './format.js';
import { type Route, useRoute } from './route.js';
import { CollectionScreens } from './screens/collection.js';
import { Collections } from './screens/collections.js';
import { NewCrawl } from './screens/new-crawl.js';
import { NotFound } from './screens/not-found.js';
import { SignIn } from './screens/sign-in.js';
import { TopBar } from './top-bar.js';

const TITLES: Record<string, string> = { urls: 'URLs', url: 'URL', new: 'New crawl', 'search-box': 'Search box' };

function Screens({ route }: { route: Route }) {
  const { data: description, error, reload } = useRequest('description', describeServer);
  if (error) return <Failure whole error={error} retry={reload} />;
  if (!description) return <Loading />;
  const { collection, screen } = route;
  if (collection)
    return <CollectionScreens key={collection} collection={collection} route={route} description={description} />;
  if (screen === 'collections') return <Collections outcomes={description.outcomes} />;
  return screen === 'new' ? <NewCrawl /> : <NotFound>The console has no such address.</NotFound>;
}

export function App() {
  const route = useRoute();
  const access = useAccess();
  const main = useRef<HTMLElement>(null);
  const { collection, screen, query } = route;
  const view = [collection, screen, screen === 'url' && query.url, query.cursor, query.page].join(' ');
  const shown = useRef(view);

  useEffect(() => {
    document.title = [TITLES[screen] ?? capitalized(screen), collection, 'Seine'].filter(Boolean).join(' · ');
    if (shown.current === view) return;
    shown.current = view;
    // Focus moves to the top as after a page load, unless the user is typing.
    const start =
      (screen === 'search' && !query.q && document.querySelector<HTMLElement>('[data-main]')) || main.current;
    if (!main.current?.querySelector('input:focus')) start?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view, screen, collection]);

  return (
    <>
      <TopBar route={access === 'given' ? route : undefined} skip={() => main.current?.focus()} />
      <main ref={main} tabIndex={-1}>
        {access === 'given' ? <Screens route={route} /> : <SignIn refused={access === 'refused'} />}
        <Toasts />
      </main>
    </>
  );
}
