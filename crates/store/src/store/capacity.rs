//! The steps that add data, each taken only while the tenant has room for it.

use crate::{
    Capacity, Error, Excess, Store, Stored,
    capacity::{Purpose, Weight},
    memory::Ledger,
    operation::{self as op, Operation},
    redis::wire::Encode,
};

/// A step that may add to [`Stored::bytes`].
pub(super) trait Adds: Operation {
    const PURPOSE: Purpose;

    /// The most that it adds, if what it replaces were kept too.
    fn bytes(&self) -> u64;

    /// What it adds by copying an assignment to tickets that only the store can count.
    /// `copied` in `script/main.lua` mirrors this.
    fn copied(&self, _: &Ledger) -> u64 {
        0
    }
}

macro_rules! adds {
    ($($name:ident $purpose:ident |$step:ident| $bytes:expr $(, |$ledger:ident| $copied:expr)?;)*) => {$(
        impl Adds for op::$name {
            const PURPOSE: Purpose = Purpose::$purpose;

            fn bytes(&self) -> u64 {
                let $step = self;
                $bytes
            }

            $(fn copied(&self, $ledger: &Ledger) -> u64 {
                let $step = self;
                $copied
            })?
        }
    )*};
}

adds! {
    EditTicket Begins |step| step.body.weight();
    CreateBackfill Begins |step| step.body.weight();
    OpenSeats Begins |step| step.new.weight() + step.new.roster.weight();

    Heartbeat Finishes |step| step.refresh.as_ref().map_or(0, |(_, body)| body.weight());
    UpdateBackfill Finishes |step| step.body.weight();
    GiveUpTicket Finishes |step| step.reason.weight();
    ClaimMatch Finishes |step| step.new.weight();
    ClaimTickets Finishes |step| step.claim.backfill.as_ref().map_or(0, |backfill| {
        backfill.body.weight() + backfill.edits.iter().map(|(_, edit)| edit.weight()).sum::<u64>()
    });
    AssignTickets Finishes |step| {
        step.groups.iter().map(|group| group.assignment.weight() * group.tickets.len() as u64).sum()
    };
    AssignMatch Finishes |step| step.given.assignment.weight() + step.given.private.weight(),
        |ledger| ledger.copied_by_match(&step.given);
}

impl Adds for op::AcknowledgeBackfill {
    const PURPOSE: Purpose = Purpose::Finishes;

    fn bytes(&self) -> u64 {
        0
    }

    fn copied(&self, ledger: &Ledger) -> u64 {
        ledger.joined_to(&self.id) * self.assignment.weight()
    }
}

/// Takes a step unless the store would then hold more than `ceiling` bytes.
struct Within<O> {
    ceiling: u64,
    step: O,
}

impl<O: Adds> Encode for Within<O> {
    fn encode(&self, out: &mut Vec<u8>) {
        [&"within" as &dyn Encode, &self.step, &self.step.bytes(), &self.ceiling].encode(out);
    }
}

impl<O: Adds> Operation for Within<O> {
    /// Empty if it was refused. Not an `Option`, since a step's own answer may be `false`.
    type Output = Vec<O::Output>;

    fn in_memory(self, ledger: &mut Ledger) -> Self::Output {
        let fits = ledger.has_room(self.step.bytes() + self.step.copied(ledger), self.ceiling);
        Vec::from_iter(fits.then(|| self.step.in_memory(ledger)))
    }
}

impl Store {
    /// From now on, for every clone. What is stored already stays, however much it is.
    pub fn set_capacity(&self, capacity: Option<Capacity>) {
        *self.capacity.write() = capacity;
    }

    pub(super) fn capacity(&self) -> Option<Capacity> {
        *self.capacity.read()
    }

    pub async fn stored(&self) -> Result<Stored, Error> {
        self.run_one(op::Measure {}).await
    }

    /// An answer for each step, or `None` for one that found no room.
    pub(super) async fn add_each<O: Adds>(
        &self,
        steps: Vec<O>,
        capacity: Option<Capacity>,
    ) -> Result<Vec<Option<O::Output>>, Error> {
        let Some(ceiling) = capacity.map(|capacity| capacity.ceiling(O::PURPOSE)) else {
            return Ok(self.run(steps).await?.into_iter().map(Some).collect());
        };
        let steps = Vec::from_iter(steps.into_iter().map(|step| Within { ceiling, step }));
        Ok(self.run(steps).await?.into_iter().map(|mut taken| taken.pop()).collect())
    }

    /// Fails if any step found no room. The others have then been taken all the same.
    pub(super) async fn add_all<O: Adds>(&self, steps: Vec<O>) -> Result<Vec<O::Output>, Error> {
        let capacity = self.capacity();
        let limit = capacity.map_or(0, |capacity| capacity.bytes);
        let answers = Option::from_iter(self.add_each(steps, capacity).await?);
        answers.ok_or(Error::OverQuota(Excess::Bytes { limit }))
    }

    pub(super) async fn add_one<O: Adds>(&self, step: O) -> Result<O::Output, Error> {
        self.add_all(vec![step]).await?.pop().ok_or_else(super::no_answer)
    }

    /// As [`Self::add_all`], for claims. One that found no room is merely lost, because its caller
    /// must hear of those that were won. Only when none had room is that an error.
    pub(super) async fn add_claims<O: Adds<Output: Default>>(
        &self,
        steps: Vec<O>,
    ) -> Result<Vec<O::Output>, Error> {
        let capacity = self.capacity();
        let answers = self.add_each(steps, capacity).await?;
        match capacity {
            Some(full) if !answers.is_empty() && answers.iter().all(Option::is_none) => {
                Err(Error::OverQuota(Excess::Bytes { limit: full.bytes }))
            }
            _ => Ok(answers.into_iter().map(Option::unwrap_or_default).collect()),
        }
    }
}
