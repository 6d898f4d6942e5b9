//! IR clean-up that comes before instruction selection in rgcn.
