//! Tests of the edits, which need no compiler.
