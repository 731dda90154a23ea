//! Adds native code to files that are already built, by assembling the PTX that they hold.

mod advice;
mod assembler;
mod file;
mod layout;
mod options;
mod outcome;
mod rewrite;
mod splice;
mod survey;
mod wheel;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub(crate) use advice::{Advice, advice};
pub(crate) use assembler::{Assembler, Module, Tally};
use gpusetup_profiles::Profiles;
use gpusetup_scan::Binary;
use gpusetup_toolchain::{Choice, Chooser, Target};
pub(crate) use outcome::{Change, Outcome};
pub(crate) use survey::{Leftovers, Survey};

use self::file::Ordered;
use self::splice::Splice;
use crate::inspect::baking::Obstacle;
use crate::sys::{OnPath, Pending, Result, Room, files, interrupt};

/// The files to bake, by their index in the wheel.
type Baked = BTreeMap<usize, Ordered>;

/// What a bake is going to do.
pub(crate) struct Bake<'a> {
    pub survey: &'a Survey,
    targets: &'a [Target],
    /// A ptxas for each target that has something to assemble.
    pub choices: Vec<Choice>,
    pub leftovers: Leftovers,
    /// The files that have something to assemble.
    wanted: BTreeSet<&'a Path>,
    profiles: &'a Profiles,
}

impl<'a> Bake<'a> {
    pub(crate) fn new(
        survey: &'a Survey,
        targets: &'a [Target],
        chooser: &Chooser,
        profiles: &'a Profiles,
    ) -> Result<Self> {
        let (mut choices, mut leftovers, mut wanted) =
            (Vec::new(), Leftovers::default(), BTreeSet::new());
        for target in targets {
            let mut whatever_the_ptxas = Leftovers::default();
            let needs = survey.needs(target, profiles, |_| true, &mut whatever_the_ptxas);
            if needs.is_empty() {
                leftovers.0.extend(whatever_the_ptxas.0);
                continue;
            }
            let versions: Vec<_> = needs.iter().filter_map(|need| need.code.version).collect();
            let choice = chooser.choose_to_read(target.clone(), &versions)?;
            let needs = survey.needs_with(&choice, profiles, &mut leftovers);
            wanted.extend(needs.iter().map(|need| need.file));
            choices.extend((!needs.is_empty()).then_some(choice));
        }
        Ok(Self { survey, targets, choices, leftovers, wanted, profiles })
    }

    /// Writes the baked copy to `out`, where it appears only once it is whole and has been read back.
    pub(crate) fn run(
        &mut self,
        out: &Path,
        assembler: &mut Assembler,
        room: Room,
        progress: impl FnMut(&Tally),
    ) -> Result<Outcome> {
        let input = &self.survey.path;
        let mut ordered = self.order(assembler)?;
        let tally = assembler.run(room, progress)?;
        for file in ordered.values_mut() {
            file.drop_rejected(assembler, &mut self.leftovers);
        }
        ordered.retain(|_, file| file.gains().any(|(_, has_kernels)| has_kernels));
        let changes = self.changes(&ordered, &self.survey.files);
        let unchanged = Outcome { is_written: false, changes, tally };
        if ordered.is_empty() && !unchanged.is_complete() {
            return Ok(unchanged);
        }

        let source = File::open(input).on_path("read", input)?;
        let mode = source.metadata().on_path("read", input)?.permissions().mode();
        files::create_parent(out)?;
        let pending = Pending::new(out, mode & 0o777)?;
        let mut writer = BufWriter::with_capacity(1 << 16, pending.file());
        match (&self.survey.wheel, ordered.values().next()) {
            (_, None) => Splice::default().write(&source, &mut writer).on_path("write", out)?,
            (None, Some(file)) => file.write(assembler, &mut writer, out)?,
            (Some(wheel), _) => wheel.write(
                &ordered.keys().copied().collect::<Vec<_>>(),
                |index, member| ordered[&index].write(assembler, member, out),
                (pending.file(), out),
            )?,
        }
        writer.flush().on_path("write", out)?;
        drop(writer);

        let copy = pending.file().try_clone().and_then(Binary::new).on_path("read", out)?;
        let changes = self.check(&ordered, &survey::collect(|report| copy.scan(input, report))?)?;
        interrupt::check()?;
        pending.publish()?;
        Ok(Outcome { is_written: true, changes, tally })
    }

    fn order(&mut self, assembler: &mut Assembler) -> Result<Baked> {
        let mut ordered = BTreeMap::new();
        for (name, contents) in &self.survey.files {
            if !self.wanted.contains(name.as_path()) {
                continue;
            }
            let (index, place) =
                match self.survey.wheel.as_ref().map(|wheel| (wheel.index_of(name), wheel)) {
                    None => (0, name.clone()),
                    Some((Some(index), wheel)) => {
                        (index, wheel.extract(index, assembler.scratch())?)
                    }
                    Some((None, _)) => {
                        self.leave_nested(name);
                        continue;
                    }
                };
            ordered
                .insert(index, self.order_file(name, place, contents.linkage.as_ref(), assembler)?);
        }
        Ok(ordered)
    }

    fn leave_nested(&mut self, file: &Path) {
        for choice in &self.choices {
            let needs = self.survey.needs_with(choice, self.profiles, &mut Leftovers::default());
            let count = needs.iter().filter(|need| need.file == file).map(|need| need.count).sum();
            self.leftovers.0.insert((file.to_owned(), choice.target.sm, Obstacle::Nested), count);
        }
    }
}
