import { expect, onTestFinished } from 'vitest';
import { suiteBrowser } from '../support/console.js';
import { html, respond, startSite } from '../support/site.js';

/**
 * Returns a function that opens a page with the widget, on another origin than its server's and under the strictest
 * policy. A test fails if the page breaks that policy or asks any other server for anything.
 */
export function visitorsBrowser() {
  const newContext = suiteBrowser();

  return async function openPage(server: string, attributes: string, { site = undefined, body = '', ...options } = {}) {
    site ??= await startSite({ '*': html('elsewhere') }, '127.0.0.2');
    const policy = `default-src 'none'; script-src ${server}/; connect-src ${server}/; require-trusted-types-for 'script'; trusted-types 'none'`;
    site.routes['/search'] = respond(
      200,
      { 'content-security-policy': policy },
      `<!doctype html><html lang="en"><title>Manual</title><meta name="viewport" content="width=device-width">
      <script src="${server}/widget.js" defer></script>
      <main><h1>Manual</h1><seine-search ${attributes}></seine-search>${body}</main>`,
    );
    const context = await newContext(options);
    const [faults, errors] = [[], []];
    context.on('request', (request) => {
      if (![server, site.origin].some((allowed) => request.url().startsWith(`${allowed}/`))) faults.push(request.url());
    });
    context.on('weberror', (error) => errors.push(error.error().message));
    context.on('console', (message) => {
      if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text());
      else if (message.text().startsWith('Seine:')) errors.push(message.text());
    });
    onTestFinished(async () => {
      await context.close();
      expect([...faults, ...errors]).toEqual([]);
    });

    const page = await context.newPage();
    await page.goto(site.url('/search'));
    const input = page.getByRole('combobox');
    return {
      site,
      page,
      input,
      /** A test that expects errors takes them out of this list. */
      errors,
      says: (words) => expect.poll(() => page.getByRole('status').textContent()).toMatch(words),
      press: (name) => page.getByRole('button', { name }).click(),
      /** The text of the option that a screen reader is told is active. */
      active: async () => page.locator(`#${await input.getAttribute('aria-activedescendant')}`).textContent(),
    };
  };
}
