export { Renderer } from './renderer.js';
