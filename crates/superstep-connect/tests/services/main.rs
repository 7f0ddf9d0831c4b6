//! Tests against real servers. `npm run test:services` installs and starts those, then runs these.

mod mcp;
mod models;
