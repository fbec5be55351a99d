//! Choices from the seed.

use crate::clock::Millis;

pub(crate) trait Dice {
    fn below(&mut self, limit: usize) -> usize;

    /// From 1 to `most`, with each order of magnitude about as likely.
    fn span(&mut self, most: Millis) -> Millis;

    fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

impl Dice for fastrand::Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.u64(..limit as u64) as usize
    }

    fn span(&mut self, most: Millis) -> Millis {
        let halvings = self.u32(0..=most.ilog2());
        self.i64(1..=most >> halvings)
    }
}
