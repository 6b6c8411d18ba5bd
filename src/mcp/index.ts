/* The MCP server. */

export { serveMcp } from './stdio.js';
