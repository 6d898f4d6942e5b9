//! The selection DAG and instruction selection of rgcn.
