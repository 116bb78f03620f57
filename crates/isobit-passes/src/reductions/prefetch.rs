//! Fetches the rows of a product's next register tile while this one is summed.
//!
//! A tile takes every sixteenth term of its rows, in an order that no processor's own prefetcher follows.

use super::tree::LANES;
use super::{Job, Lowering};
use crate::divergence::{Shape, Shapes};
use crate::shorthand::scaled;
use isobit_ir::{Op, Prim, Value};

const LINE_BYTES: usize = 64;

impl Lowering<'_> {
    /// Asks for one lane's worth of terms from number `first` on. The term with the number `present` exists.
    pub(super) fn prefetch_next_tile(&mut self, job: &Job, present: Value, first: Value) {
        let (old, insts) = (self.old, &self.old[job.body].insts);
        let (Some(rows), &[count]) = (self.pass.jammed_rows, &job.counts[..]) else { return };
        if !insts.iter().all(|&inst| old[inst].op.is_pure() || old[inst].op == Op::Read) {
            return;
        }
        // Only the term's addresses are used, and the rest is swept away.
        self.splice(job.body, &[present]);
        let (shapes, skipped) = (Shapes::new(old, job.body, old[job.body].params[0]), self.sub(first, present));
        // Where the rows do not lie end to end, this is a wrong guess, and harmless.
        let ahead = scaled(self, count, rows.into(), skipped);
        for data in insts.iter().map(|&inst| &old[inst]) {
            if data.op == Op::Read && shapes.of(data.args[1]) == Shape::Affine(1) {
                let (buffer, offset) = (self.get(data.args[0]), self.get(data.args[1]));
                let start = self.add(offset, ahead);
                for within in (0..LANES).step_by(LINE_BYTES / old.element(data.args[0]).bytes()) {
                    let offset = self.with_int(Prim::Add, start, within.into());
                    self.effect(Op::Prefetch, &[buffer, offset]);
                }
            }
        }
    }
}
