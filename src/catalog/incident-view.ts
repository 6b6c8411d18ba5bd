import { counted, type Incident, type IncidentCause, isSiteRoot, shellWord } from '../model/index.js';

/** What happened, as it reads after "12 pages under URL". */
const CAUSE_PHRASES: Record<IncidentCause, string> = {
  gone: 'said that they are gone',
  'soft-404': "turned to the site's answer for a made-up URL",
  redirect: 'began to redirect, and not each to a page of its own',
  duplicate: 'turned into copies of another page',
  denied: 'began to refuse access or to ask for a sign-in',
  wall: 'turned to an error page, a bot check or an empty page',
  'same-answer': 'turned to the same answer',
  collapse: 'lost most of their text',
  failure: 'began to fail',
  down: 'cannot be reached',
};

/** The filter of the URL browser that finds an incident's pages. */
function filterOf({ host, folder }: Incident): { host: string; text?: string } {
  return isSiteRoot(folder) ? { host } : { host, text: folder };
}

/** A failure proposes no change, so it leaves nothing to release. The operator accepts it by deleting the pages. */
const DELETIONS: Partial<Record<IncidentCause, string>> = { failure: '--outcome failed --delete', down: '--delete' };

/** The arguments of the command that accepts an incident. */
function acceptance(incident: Incident): string {
  const { host, text } = filterOf(incident);
  const action = DELETIONS[incident.cause] ?? '--release';
  return `urls ${action} --host ${shellWord(host)}${text ? ` --text ${shellWord(text)}` : ''}`;
}

/** An incident as the status, the hooks and the library give it. */
export function incidentView(incident: Incident) {
  const { host, cause, folder, since, pages, sampleUrl, detail } = incident;
  const began = new Date(since).toISOString();
  const ends =
    cause === 'gone'
      ? 'It ends when they answer again, and otherwise they are deleted after 7 days.'
      : 'It ends when they answer again.';
  return {
    host,
    folder,
    cause,
    since: began,
    pages,
    sampleUrl,
    detail,
    message:
      `${counted(pages, 'page')} under ${folder} ${CAUSE_PHRASES[cause]}, since ${began.slice(0, 16)}Z. ` +
      `One is ${sampleUrl}: ${detail}. Their documents are kept as they were. ${ends}`,
    accept: `seine ${acceptance(incident)}`,
  };
}
