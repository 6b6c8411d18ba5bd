/*
 * Some sites act on a plain GET. While a crawl carries credentials or cookies, following such a link would sign it
 * out, delete the user's data or fill a cart. Manuals have pages about these very actions, and those must be fetched.
 */

const SIGNS_OUT =
  /^(user|do|special:user)?((log|sign)(out|off)|abmelden|deconnexion|cerrarsesion|uitloggen|endsession)$/;
const DELETES =
  /^(del|delete|destroy|remove|trash|purge|erase|unsubscribe|loeschen|supprimer|eliminar|borrar)(item|post|page|user|file|comment|note|entry|record|account|all|id)?$/;
const CART = /^(shopping)?(cart|basket|bag|wishlist|warenkorb|panier|carrito)$/;
const FILLS_CART = /^(add(to|2)?(cart|basket|bag|wishlist)|(cart|basket)add|buynow|addproduct)$/;
const CHANGES_CART = /^(add|remove|delete|update|change|clear|empty)(item|product)?$/;
const NAMES_ACTION = /^(action|act|do|op|cmd|command|task|mode|func|function|method|route|controller|a)$/;
const MANUAL =
  /^(docs?|documentation|help|manual|reference|ref|guides?|tutorials?|commands?|statements|faq|kb|blog|tags?)$/;

const bare = (part: string): string =>
  part
    .toLowerCase()
    .replace(/\.[a-z]{2,5}$/, '')
    .replace(/[-_\s]/g, '');

function actionIn(steps: string[], namesObject: boolean): string | undefined {
  if (steps.some((step) => SIGNS_OUT.test(step))) return 'signs out';
  if (steps.some((step, i) => FILLS_CART.test(step) || (CART.test(step) && CHANGES_CART.test(steps[i + 1] ?? ''))))
    return 'changes a cart';
  return namesObject && steps.some((step) => DELETES.test(step)) ? 'deletes something' : undefined;
}

/** What a request for this URL seems to do, if it does more than read a page. */
export function actionInUrl(href: string): string | undefined {
  const { pathname, searchParams } = new URL(href);
  const segments = pathname.split('/').filter(Boolean).map(bare);
  const pairs = [...searchParams].map(([name, value]) => [bare(name), value] as const);
  const commands = pairs.flatMap(([name, value]) => (NAMES_ACTION.test(name) ? value.split('/').map(bare) : [name]));
  const inQuery = actionIn([...segments.slice(-1).filter((last) => CART.test(last)), ...commands], true);
  if (inQuery) return inQuery;
  const hasId = segments.slice(-2).some((segment) => /^\d+$|^[\da-f]{16,}$/.test(segment));
  const isPlain = !pairs.length && !hasId;
  if (isPlain && (segments.slice(0, -1).some((segment) => MANUAL.test(segment)) || /\.html?$/.test(pathname))) return;
  return actionIn(segments.slice(-3), !isPlain || segments.length > 1);
}

const ACTION_LABEL =
  /^((sign|log) ?(me )?(out|off)|abmelden|(se )?déconne(xion|cter)|cerrar sesión|uitloggen|выйти|выход|ログアウト|退出登录|add to (cart|basket|bag)|in den warenkorb|ajouter au panier)$/i;
const DELETE_LABEL = /^(Delete|Remove|Destroy|Löschen|Supprimer|Eliminar|Удалить|削除|删除)$/;

/** Whether the text of a link says that it acts. A bare "Delete" counts only if the URL has a number to delete. */
export const isActionLabel = (label: string, href: string): boolean =>
  ACTION_LABEL.test(label)
    ? !/\/(docs?|help|manual|reference)\//.test(href)
    : DELETE_LABEL.test(label) && /[/=]\d+(\/|&|$)/.test(href.slice(href.indexOf('/', 8)));
