import { getCollection, searchKey } from '../api/routes.js';
import { useRequest } from '../api/use-request.js';
import { Failure, Loading } from '../components/states.js';
import { KeyCard } from './key-card.js';
import { Preview } from './preview.js';
import { Searches } from './searches.js';

export function SearchBoxScreen({ collection }: { collection: string }) {
  const { data, error, reload } = useRequest(collection, async (signal) => {
    const [key, { seed }] = await Promise.all([searchKey.read(collection, signal), getCollection(collection, signal)]);
    return { key, seed };
  });
  if (error) return <Failure whole error={error} retry={reload} />;
  if (!data) return <Loading />;
  const { key, seed } = data;
  // The form starts again from what is stored whenever that changes.
  const keyCard = (
    <KeyCard key={JSON.stringify(key)} collection={collection} stored={key} seed={seed} onChange={reload} />
  );
  return (
    <div class={key.key ? 'stack' : 'stack reading'}>
      <div class="heading">
        <div>
          <h1>Search box</h1>
          <p class="muted">
            {key.key
              ? 'Anybody who has the search key can search this collection, and do nothing else.'
              : 'Nothing is public yet. Make a search key, and you get two lines of HTML that put a search box on your site.'}
          </p>
        </div>
      </div>
      {key.key ? (
        <div class="with-side">
          <Preview collection={collection} searchKey={key.key} suspended={key.suspended} />
          {keyCard}
        </div>
      ) : (
        keyCard
      )}
      <Searches collection={collection} hideIfEmpty={!key.key} />
    </div>
  );
}
