import { useEffect, useState } from 'preact/hooks';
import { type ApiError, asApiError } from '../api/http.js';
import { getCollection, putSettings } from '../api/routes.js';
import type { Schema, Settings, Status } from '../api/types.js';
import { useRequest } from '../api/use-request.js';
import { Button } from '../components/button.js';
import { Card } from '../components/card.js';
import { DebouncedInput } from '../components/debounced-input.js';
import { Notice } from '../components/notice.js';
import { Empty, Failure, Loading } from '../components/states.js';
import { runWithToast } from '../components/toasts.js';
import { counted } from '../format.js';
import { addressOf, type Query, replaceAddress } from '../route.js';
import { draftOf, sameDraft, valueFrom } from './draft.js';
import { Estimate } from './estimate.js';
import { Field } from './field.js';
import { GROUP_INTROS, labelOf } from './labels.js';
import { type Edits, unsaved } from './unsaved.js';
import { UrlTester } from './url-tester.js';

interface Props {
  status: Status;
  schemas: Record<string, Schema>;
  query: Query;
}

/** An error in a field such as `sinks[0].url` belongs to the setting `sinks`. */
const settingAt = (error: ApiError | undefined): string | undefined => error?.field?.split(/[.[]/)[0];

function Form({ status, schemas, query, loaded }: Props & { loaded: Settings }) {
  const { collection } = status;
  const [stored, setStored] = useState(loaded);
  const [edits, setEdits] = useState(unsaved.get(collection) ?? {});
  const [error, setError] = useState<ApiError>();
  const [saving, setSaving] = useState(false);
  const keep = (next: Edits): void => {
    unsaved.set(collection, next);
    setEdits(next);
    setError(undefined);
  };

  const all = Object.entries(schemas).map(([name, schema]) => {
    const saved = draftOf(schema, stored[name]);
    return { name, schema, saved, draft: edits[name] ?? saved, edited: name in edits, group: schema['x-group'] };
  });
  const groups = [...new Set(all.map(({ group }) => group ?? ''))];
  const find = query.find?.trim().toLowerCase();
  const group = find ? undefined : (groups.find((one) => one === query.group) ?? groups[0]);
  const shown = all.filter((one) =>
    find
      ? `${one.name} ${labelOf(one.name)} ${one.schema.description}`.toLowerCase().includes(find)
      : one.group === group,
  );
  const edited = all.filter((one) => one.edited);
  const changes = Object.fromEntries(edited.map(({ name, schema, draft }) => [name, valueFrom(schema, draft)]));
  const invalidName = all.find(({ name }) => name === settingAt(error))?.name;
  const problemShown = shown.some(({ name }) => name === invalidName);

  useEffect(() => {
    if (problemShown) document.getElementById(`setting-${invalidName}`)?.focus();
  }, [invalidName, problemShown]);

  async function save(): Promise<void> {
    setSaving(true);
    setError(undefined);
    try {
      setStored((await putSettings(collection, changes)).settings);
      // Edits made while the request was in flight remain unsaved.
      const current = Object.entries(unsaved.get(collection) ?? {});
      keep(Object.fromEntries(current.filter(([name, draft]) => draft !== edits[name])));
      await runWithToast(async () => 'Settings saved.');
    } catch (failure) {
      const refusal = asApiError(failure);
      setError(refusal);
      const at = all.find(({ name }) => name === settingAt(refusal));
      if (at && !shown.includes(at)) replaceAddress(addressOf(collection, 'settings', { group: at.group }));
    }
    setSaving(false);
  }

  const fields = shown.map(({ saved, group: _, ...field }) => (
    <Field
      key={field.name}
      {...field}
      locked={Boolean(status['read-only'])}
      problem={field.name === invalidName ? error?.message : undefined}
      change={(draft) => {
        const { [field.name]: _replaced, ...others } = edits;
        keep(sameDraft(draft, saved) ? others : { ...others, [field.name]: draft });
      }}
    />
  ));

  return (
    <div class="stack">
      <div class="heading">
        <div>
          <h1>Settings</h1>
          <p class="muted">Only the seeds are needed. A running crawler takes up changes as they are saved.</p>
        </div>
        <search class="find-setting">
          <DebouncedInput
            main
            label="Find a setting"
            placeholder="Find a setting"
            value={query.find ?? ''}
            commit={(typed) => replaceAddress(addressOf(collection, 'settings', { group: query.group, find: typed }))}
          />
        </search>
      </div>
      {status['read-only'] && (
        <Notice tone="plain" title="This collection is read-only.">
          Choose "Allow changes" under More on the overview to edit its settings.
        </Notice>
      )}
      <div class="settings">
        <nav class="groups" aria-label="Groups of settings">
          {groups.map((one) => (
            <a
              key={one}
              href={addressOf(collection, 'settings', { group: one })}
              aria-current={one === group ? 'true' : undefined}
            >
              {one}
              {edited.some((field) => field.group === one) && (
                <span class="dot" data-tone="busy" role="img" aria-label="has unsaved changes" />
              )}
            </a>
          ))}
        </nav>
        <form
          class="stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (edited.length && !saving) void save();
          }}
        >
          <Card
            title={group ?? 'Matching settings'}
            aside={<span class="muted small">{GROUP_INTROS[group ?? '']}</span>}
          >
            {shown.length ? (
              fields
            ) : (
              <Empty icon="search" title="No setting matches">
                Try another word, or choose a group.
              </Empty>
            )}
          </Card>
          {edited.length > 0 && (
            <div class="card save-bar pager">
              <span class={error && !problemShown ? 'fault' : undefined} role="status">
                {error && !problemShown ? error.message : counted(edited.length, 'unsaved change')}
              </span>
              <div class="buttons">
                <Button onClick={() => keep({})}>Discard</Button>
                <Button type="submit" variant="primary">
                  {saving ? 'Saving…' : 'Save changes'}
                </Button>
              </div>
            </div>
          )}
        </form>
        <div class="stack previews">
          <UrlTester collection={collection} changes={changes} />
          <Estimate
            status={status}
            delay={String(all.find(({ name }) => name === 'delay')?.draft || schemas.delay?.default)}
          />
        </div>
      </div>
    </div>
  );
}

export function SettingsScreen(props: Props) {
  const { collection } = props.status;
  const { data, error, reload } = useRequest(collection, (signal) => getCollection(collection, signal));
  if (error) return <Failure whole error={error} retry={reload} />;
  return data ? <Form {...props} loaded={data.settings} /> : <Loading />;
}
