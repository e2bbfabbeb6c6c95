//! Snapshots, checkpoints and checksums.

mod changing;
mod checksums;
mod churn;
mod contents;
mod continuing;
mod damage;
mod drops;
mod files;
mod hidden;
mod migrating;
mod refusals;
mod rollback;
mod route;
mod sample;
mod stable_names;
