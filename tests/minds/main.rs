//! State trees, smart objects and look-at, through the public API.

mod abandoning;
mod cast;
mod gazes;
mod many_trees;
mod object_tasks;
mod objects;
mod own_walking;
mod pedestrians;
mod replay;
mod subtrees;
mod task_states;
mod tree_faults;
mod trees;
mod walking;
mod warnings;
