/* Renders pages in Chromium. The browser has no network of its own, so the crawler makes every request for it. */

export { Renderer } from './renderer.js';
