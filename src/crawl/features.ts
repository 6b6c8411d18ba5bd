import type { StoreFeature } from '../catalog/index.js';
import { renameColumns } from '../db/index.js';
import { controlWriter } from './control.js';
import { extendCredentialHistory } from './credential-history.js';
import { settleDependants } from './duplicates/dependants.js';
import { ROOTS } from './frontier/admission.js';
import { forwardingFeature } from './frontier/forwarding.js';
import { frontierWriter } from './frontier/frontier.js';
import { WORKERS } from './frontier/workers.js';
import { incidentFeature } from './incidents/review-table.js';
import { checkVisitedPages } from './link-checks/queue.js';
import { loginWriter } from './login-attempts.js';
import { CANDIDATES } from './pruning/tables.js';
import { CAPTURES, captureWriter, forgetCaptures } from './record/captures.js';
import { PERIODS } from './sessions/periods.js';
import { ROBOTS } from './sitemaps/from-robots.js';
import { templateFeature } from './templates/page-writes.js';
import { transformWriter } from './transform/transforms.js';
import { FAMILIES } from './traps/family-table.js';

/** The order matters: pages that depend on a changed page are settled before their holds are looked at. */
export const crawlFeatures: StoreFeature[] = [
  {
    tables: [ROOTS, ROBOTS, WORKERS, PERIODS, FAMILIES, CAPTURES, CANDIDATES],
    writers: [frontierWriter, controlWriter, transformWriter, captureWriter, loginWriter],
    migrations: {
      async 3(db) {
        await renameColumns(db, ROBOTS, { epoch: 'settingsVersion' });
        await extendCredentialHistory(db);
      },
    },
    beforeWrite: settleDependants,
    recordsForgotten: forgetCaptures,
  },
  incidentFeature,
  { beforeWrite: checkVisitedPages },
  templateFeature,
  forwardingFeature,
];
