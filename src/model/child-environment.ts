/** A program needs these variables to start and to find its libraries, fonts, locale and temporary folder. */
const NEEDED = [
  'PATH|HOME|USER|LOGNAME|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|(DY)?LD_LIBRARY_PATH',
  'NODE_OPTIONS|NODE_PATH|NODE_ICU_DATA',
  'XDG_(CONFIG|CACHE|DATA|RUNTIME)_(HOME|DIRS?)|FONTCONFIG_(FILE|PATH)|CHROME_DEVEL_SANDBOX',
  'SYSTEMROOT|SYSTEMDRIVE|WINDIR|TEMP|TMP|USERPROFILE|(LOCAL)?APPDATA|PROGRAMDATA|PROGRAMFILES',
];
const NEEDED_NAME = new RegExp(`^(${NEEDED.join('|')})$`, 'i');

/**
 * Builds the environment for a thread or process that reads what a site sent. Any variable may hold a secret, so only
 * the listed variables are passed on.
 */
export const childEnvironment = (env: Record<string, string | undefined>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value !== undefined && NEEDED_NAME.test(name) ? [[name, value]] : [],
    ),
  );
