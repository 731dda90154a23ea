//! Picks one release of each library, so that they go with each other and with what is installed.
//!
//! It chooses only among the few rows of the tables. pip resolves all else.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{JETSON_CPU, Profiles, PythonLibrary};

use super::preflight::virtual_environment;
use super::selection::numpy_of;
use super::{Asked, Interpreter, Limit, NumPy, Requirement, Selection, Wanted};
use crate::sys::{Failure, Result, quote, words};

pub(crate) struct Stack<'a> {
    /// All have the same NumPy.
    pub members: Vec<Selection<'a>>,
    /// The libraries that there is no known way to get, and why.
    unavailable: Vec<(&'a PythonLibrary, Failure)>,
}

impl<'a> Stack<'a> {
    /// As [`Self::of_any`], with at least one member.
    pub(crate) fn choose(
        asked: &[Asked<'a>],
        wanted: &Wanted,
        profiles: &'a Profiles,
    ) -> Result<Self> {
        let stack = Self::of_any(asked, wanted, profiles)?;
        if stack.members.is_empty() {
            return Err(Failure::joined(stack.unavailable.into_iter().map(|(_, why)| why)));
        }
        Ok(stack)
    }

    /// The newest releases among those that disturb the least. A library comes after those that it needs.
    pub(crate) fn of_any(
        asked: &[Asked<'a>],
        wanted: &Wanted,
        profiles: &'a Profiles,
    ) -> Result<Self> {
        let mut unavailable: Vec<(&PythonLibrary, Failure)> = Vec::new();
        let mut sets = vec![Vec::new()];
        for one in asked {
            let library = one.library;
            let (fitting, misfits) = Selection::all(one, wanted, profiles)?;
            if let Some(why) = unmet_need(library, &unavailable) {
                unavailable.push((library, why));
            } else if fitting.is_empty() {
                unavailable.push((library, none_fits(one, wanted, &misfits, profiles)));
            } else {
                sets = grown(&sets, &fitting, wanted, profiles)?;
            }
        }
        let members = sets.into_iter().min_by_key(|set| cost(set, wanted)).unwrap_or_default();
        Ok(Self { members, unavailable })
    }

    pub(crate) fn has_a_way_to(asked: &Asked, wanted: &Wanted, profiles: &Profiles) -> bool {
        Selection::all(asked, wanted, profiles).is_ok_and(|(fitting, _)| !fitting.is_empty())
    }

    /// The libraries that cannot be had, with the cause of each.
    pub(crate) fn lacking(&self, has_consent: bool) -> Vec<(&'a PythonLibrary, Failure)> {
        let mut all = self.unavailable.clone();
        for member @ Selection { library, .. } in self.members.iter().filter(|_| !has_consent) {
            let unchecked = member.unchecked_maker().map(|maker| {
                let cause = format!(
                    "the only wheel of {member} is from {maker}, and no hash of it is known"
                );
                Failure::cannot(cause)
                    .hint(format!("if you trust {maker}, add --trust-third-party"))
            });
            all.extend(unchecked.or_else(|| unmet_need(library, &all)).map(|why| (*library, why)));
        }
        all
    }

    /// Why it cannot be installed as it was asked for, if it cannot. `way` is how to leave a library out.
    pub(crate) fn refusal(&self, has_consent: bool, way: &str) -> Option<Failure> {
        let lacking = self.lacking(has_consent);
        let has_rest = lacking.len() < self.members.len() + self.unavailable.len();
        let rest = has_rest.then(|| format!("to get the rest, {way}"));
        let all =
            (!lacking.is_empty()).then(|| Failure::joined(lacking.into_iter().map(|it| it.1)));
        all.map(|failure| rest.into_iter().fold(failure, Failure::hint))
    }
}

fn unmet_need(library: &PythonLibrary, lacking: &[(&PythonLibrary, Failure)]) -> Option<Failure> {
    let (other, _) = lacking.iter().find(|(other, _)| library.needs.contains(&other.name))?;
    Some(Failure::cannot(format!("{library} needs {other}")))
}

fn cost(set: &[Selection], wanted: &Wanted) -> impl Ord + use<> {
    let count = |has: &dyn Fn(&Selection) -> bool| set.iter().filter(|member| has(member)).count();
    (
        count(&|member| !wanted.has_consent && member.unchecked_maker().is_some()),
        count(&|member| member.is_untested),
        count(&|member| member.numpy.changes_major),
        count(&|member| member.is_built()),
        count(&|member| member.numpy.present.is_some() && !member.numpy.is_kept),
        Reverse(set.iter().map(|member| member.version.clone()).collect::<Vec<_>>()),
    )
}

/// Each of `sets` with each of `choices` that goes with it. It is an error if none does.
fn grown<'a>(
    sets: &[Vec<Selection<'a>>],
    choices: &[Selection<'a>],
    wanted: &Wanted,
    profiles: &Profiles,
) -> Result<Vec<Vec<Selection<'a>>>> {
    let (mut larger, mut conflicts) = (Vec::new(), Vec::new());
    for choice in choices {
        for set in sets {
            match joined(set, choice.clone(), wanted, profiles)? {
                Ok(set) => larger.push(set),
                Err(why) => conflicts.push(format!("{choice} {why}")),
            }
        }
    }
    conflicts.dedup();
    match choices.first() {
        Some(Selection { library, .. }) if larger.is_empty() => {
            let hint = back_to_numpy_1(choices, wanted.limits);
            Err(hint.into_iter().fold(conflict(library, &conflicts), Failure::hint))
        }
        _ => Ok(larger),
    }
}

/// PyPI's newest releases, such as OpenCV's, need NumPy 2, and the wheels for JetPack 4 to 6 need NumPy 1.
fn back_to_numpy_1(choices: &[Selection], limits: &[Limit]) -> Option<String> {
    let needs_1 =
        |choice: &Selection| numpy_of(choice.row).is_ok_and(|numpy| numpy.refuses("2.0.0"));
    let needs_2 = |Limit { by, need }: &&Limit| {
        !by.0.is_empty() && need.name == "numpy" && need.is_above("1.99")
    };
    let names: Vec<_> = limits.iter().filter(needs_2).map(|limit| quote(&limit.by.0)).collect();
    (choices.iter().any(needs_1) && !names.is_empty()).then(|| {
        format!("to get releases that take NumPy 1, first run this with that Python's pip: pip install 'numpy<2' {}", names.join(" "))
    })
}

/// `set` with `new`, asking only for versions that the installed packages can live with, or why it cannot.
fn joined<'a>(
    set: &[Selection<'a>],
    mut new: Selection<'a>,
    wanted: &Wanted,
    profiles: &Profiles,
) -> Result<Result<Vec<Selection<'a>>, String>> {
    let ranges = set.iter().chain([&new]).map(|member| numpy_of(member.row).map(Some));
    let ranges = ranges.collect::<Result<Vec<_>>>()?.into_iter();
    let Some(works) = ranges.reduce(|all, one| all?.and(&one?)).flatten() else {
        let others = words::listed(set.iter().map(ToString::to_string));
        return Ok(Err(format!("needs {}, which rules out {others}", numpy_of(new.row)?)));
    };
    new.numpy = NumPy::choose(wanted, &works, profiles.python(wanted.python))?;
    Ok(goes_with(&new, set, wanted).and_then(|()| within(&mut new, wanted.limits)).map(|()| {
        let numpy = new.numpy.clone();
        let all = set.iter().cloned().chain([new]);
        all.map(|member| Selection { numpy: numpy.clone(), ..member }).collect()
    }))
}

fn goes_with(new: &Selection, set: &[Selection], wanted: &Wanted) -> Result<(), String> {
    let chosen = set.iter().map(|it| (&it.library.name, it.version.to_string(), "the chosen"));
    let staying = wanted.staying.iter().map(|(name, it)| (name, it.clone(), "the installed"));
    let others: Vec<_> = chosen.chain(staying).collect();
    new.with.iter().try_for_each(|need| {
        match others.iter().find(|(name, ..)| **name == need.name) {
            Some((_, version, _)) if need.admits(version) => Ok(()),
            Some((_, version, which)) => Err(format!("needs {need}, and {which} one is {version}")),
            None => Err(format!("needs {need}, and no build of that for this GPU is installed")),
        }
    })
}

fn within(selection: &mut Selection, limits: &[Limit]) -> Result<(), String> {
    let version = selection.version.to_string();
    let rules_out =
        |limit: &&Limit| selection.library.owns(&limit.need.name) && !limit.need.admits(&version);
    if let Some(limit) = limits.iter().find(rules_out) {
        return Err(format!("is ruled out: {limit}"));
    }
    let numpy = (!selection.numpy.is_kept).then_some(&mut selection.numpy.wanted);
    for need in selection.requires.iter_mut().chain(numpy) {
        *need = narrowed(need, limits)?;
    }
    Ok(())
}

fn narrowed(need: &Requirement, limits: &[Limit]) -> Result<Requirement, String> {
    let on_it: Vec<_> = limits.iter().filter(|limit| limit.need.name == need.name).collect();
    on_it.iter().try_fold(need.clone(), |all, limit| all.and(&limit.need)).ok_or_else(|| {
        let alone: Vec<_> =
            on_it.iter().copied().filter(|limit| need.and(&limit.need).is_none()).collect();
        let culprits = if alone.is_empty() { &on_it } else { &alone };
        let culprits: Vec<_> = culprits.iter().map(ToString::to_string).collect();
        format!("needs {need}, and {}", culprits.join(", and "))
    })
}

fn none_fits(asked: &Asked, wanted: &Wanted, misfits: &[String], profiles: &Profiles) -> Failure {
    let (library, Wanted { python, cuda, l4t, .. }) = (asked.library, *wanted);
    let jetpack = l4t.map(|l4t| format!(" on {}", profiles.release_name(l4t))).unwrap_or_default();
    let machine = format!("Python {python} with CUDA {cuda}{jetpack}");
    let (what, hint) = match (&asked.version, library.gap(l4t).filter(|_| !asked.must_build)) {
        (None, Some(why)) => {
            return Failure::cannot(format!(
                "there is no known way to get {library} for {machine}: {why}"
            ));
        }
        (Some(version), _) => (
            format!("{library} {version} does not fit"),
            "leave out the version to get the newest release that fits".to_owned(),
        ),
        (None, None) => (
            format!("no release of {library} fits"),
            with_stock_python(asked, wanted, profiles).unwrap_or_else(|| {
                "those are all the releases in its table; choose a Python and a JetPack that one of them fits".to_owned()
            }),
        ),
    };
    Failure::cannot([&[format!("{what} {machine}")], misfits].concat().join("\n  ")).hint(hint)
}

/// Most wheels for a JetPack are made only for the Python that it comes with, and for a Jetson's CPU.
fn with_stock_python(asked: &Asked, wanted: &Wanted, profiles: &Profiles) -> Option<String> {
    let python = profiles.series(wanted.l4t?)?.python.as_ref()?;
    let fits_on = |cpu| Stack::has_a_way_to(asked, &Wanted { python, cpu, ..*wanted }, profiles);
    if !fits_on(wanted.cpu) {
        return fits_on(JETSON_CPU).then(|| {
            "a simulated board has the PC's CPU, which a Jetson's wheels cannot run on; \
             add --dry-run, --board and --jetpack to read a real board's plan"
                .to_owned()
        });
    }
    let program = PathBuf::from(format!("/usr/bin/python{python}"));
    let stock = Interpreter::assumed(&program, python.clone(), wanted.cpu, Path::new("/usr"));
    let (_, command) = virtual_environment(&stock, Path::new(""));
    Some(format!("one fits this JetPack's own Python {python}, so use that:\n  {command}"))
}

fn conflict(library: &PythonLibrary, conflicts: &[String]) -> Failure {
    let lines = [format!("{library} cannot be installed without breaking another package")];
    Failure::cannot([&lines, conflicts].concat().join("\n  "))
        .hint("name other releases; or if that package is installed, upgrade or remove it, or use a new virtual environment")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `facts` are the Python, CUDA, SM, NumPy and `--version`, with `-` for none.
    fn choose(library: &str, facts: &str) -> String {
        let [python, cuda, sm, numpy, version] = facts.split(' ').collect::<Vec<_>>()[..] else {
            panic!()
        };
        let wanted = Wanted {
            python: &python.parse().unwrap(),
            cpu: "aarch64",
            cuda: cuda.parse().unwrap(),
            sms: &[sm.parse().unwrap()],
            numpy: Some(numpy).filter(|text| *text != "-"),
            numpy_crashes: numpy.ends_with("+crash"),
            driver: None,
            l4t: None,
            limits: &[],
            staying: &[],
            index: None,
            has_consent: false,
        };
        let profiles = Profiles::load(None).unwrap();
        let library = Asked::any(profiles.installable_named(library).unwrap());
        let asked = [Asked { version: version.parse().ok(), ..library }];
        match Stack::choose(&asked, &wanted, &profiles).map(|mut stack| stack.members.remove(0)) {
            Ok(chosen) if chosen.numpy.is_kept => chosen.requirement(),
            Ok(chosen) => format!("{} {}", chosen.requirement(), chosen.numpy.wanted),
            Err(failure) => failure.message,
        }
    }

    #[test]
    fn each_jetpack_with_the_numpy_of_its_ubuntu_keeps_that_major_version_where_it_can() {
        for (facts, expected) in [
            ("3.6 10.2 53 1.13.3 -", "cupy==9.6.0 numpy>=1.17,<1.24,!=1.19.5,==1.*"),
            ("3.6 10.2 53 1.19.5 -", "cupy==9.6.0"),
            ("3.6 10.2 53 1.19.5+crash -", "cupy==9.6.0 numpy>=1.17,<1.24,!=1.19.5,==1.*"),
            ("3.8 11.4 72 1.17.4 -", "cupy-cuda11x==12.3.0 numpy>=1.20,<1.29,<1.24,==1.*"),
            ("3.10 12.6 87 1.21.5 -", "cupy-cuda12x==13.6.0 numpy>=1.22,<2.6,==1.*"),
            ("3.12 13.0 110 1.26.4 -", "cupy-cuda13x==13.6.0"),
            ("3.12 13.2 87 1.26.4 -", "cupy-cuda13x==14.2.0 numpy>=2.0,<2.6"),
        ] {
            assert_eq!(choose("cupy", facts), expected);
        }
    }

    #[test]
    fn the_newest_release_that_keeps_numpy_wins() {
        for (facts, expected) in [
            ("3.10 12.6 87 - -", "cupy-cuda12x==14.2.0 numpy>=2.0,<2.6"),
            ("3.10 12.6 87 2.2.6 -", "cupy-cuda12x==14.2.0"),
            ("3.10 12.6 87 1.26.4 -", "cupy-cuda12x==13.6.0"),
            ("3.10 12.2 87 1.21.5 -", "cupy-cuda12x==12.3.0"),
            ("3.8 10.2 53 1.23.5 -", "cupy-cuda102==12.3.0"),
            ("3.8 10.0 53 1.23.5 -", "cupy==9.6.0"),
            ("3.12 13.4 110 2.3.0 -", "cupy-cuda13x==14.2.0"),
        ] {
            assert_eq!(choose("cupy", facts), expected);
        }
        assert_eq!(choose("pycuda", "3.6 10.2 53 1.19.5 -"), "pycuda==2022.1");
        assert_eq!(choose("pycuda", "3.10 12.6 87 1.21.5 -"), "pycuda==2025.1.2");
        assert_eq!(choose("pycuda", "3.10 12.6 87 1.22.0 -"), "pycuda==2026.1");
    }

    #[test]
    fn a_named_version_is_taken_if_it_can_work() {
        let named = |facts| choose("cupy", facts);
        assert_eq!(named("3.10 12.6 87 2.2.6 13"), "cupy-cuda12x==13.6.0");
        assert_eq!(named("3.10 12.6 87 2.2.6 13.4.1"), "cupy-cuda12x==13.4.1");
        assert_eq!(named("3.10 12.6 87 1.26.4 12.3.0"), "cupy-cuda12x==12.3.0");
        assert!(named("3.6 10.2 53 - 12.3.0").ends_with("needs Python 3.8 to 3.12"));
        assert!(named("3.8 11.4 87 - 9.6.0").ends_with("does not work on sm_87"));
        assert!(named("3.10 13.0 87 - 12.3.0").ends_with("needs CUDA 10.2 to 12.2"));
    }

    #[test]
    fn every_row_for_any_machine_can_be_chosen() {
        let profiles = Profiles::load(None).unwrap();
        for library in ["array", "cupy", "numba", "opencv", "pycuda"]
            .map(|name| profiles.installable_named(name).unwrap())
        {
            for row in profiles.packages(&library.name) {
                let facts = format!("{} {} 72 - {}", row.python.0, row.cuda.0, row.version);
                assert!(
                    choose(&library.name, &facts).contains(&format!("=={} ", row.version)),
                    "{facts}"
                );
                assert!(profiles.python(&row.python.0).is_some());
            }
        }
    }
}
