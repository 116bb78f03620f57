//! The limits that keep compile time, memory and the stack bounded.

/// The longest source file.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
/// Of brackets, of blocks, and of helper calls.
pub const MAX_NESTING: usize = 200;
/// Of all kinds together. Each `elif` and each early exit counts, since the code after it becomes a branch.
pub const MAX_DEPTH: usize = 10_000;
/// After inlining.
pub const MAX_OPERATIONS: usize = 1_000_000;
/// Work in all passes over a kernel. It stops sources that grow without making operations.
pub const MAX_STEPS: usize = 16 * MAX_OPERATIONS;
/// What things count as steps, by the time that they take. A tuple's member counts as one.
pub const EXPRESSION_STEPS: usize = 3;
pub const OPERATION_STEPS: usize = 4;
pub const TABLE_ENTRY_STEPS: usize = 4;
pub const CALL_STEPS: usize = 16;
pub const CONSTANT_FUNCTION_STEPS: usize = 1000;
/// Of a tuple, with those of the tuples in it.
pub const MAX_MEMBERS: usize = 1_000_000;
pub const MAX_INTEGER_BITS: u64 = 4096;
