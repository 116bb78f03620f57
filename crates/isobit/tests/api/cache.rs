//! The cache is never stale, and no fault in it is an error.
#![cfg(unix)]

use crate::*;
use isobit::ArrayView;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

/// A device has nothing to cache for a kernel of scalars, and its probe makes an entry of its own.
fn cached_targets() -> impl Iterator<Item = Target> {
    targets().into_iter().filter(|&target| target != Target::Interp && !target.is_device())
}

/// Compiles and checks a kernel that adds `amount`, and says whether its code came from the cache.
fn hits(amount: i32, target: Target, cache: &Path) -> bool {
    let kernel = kernel(&format!("@ib.kernel\ndef add(x: i32):\n    return x + {amount}\n"));
    let compiled = kernel.compile(&[], &Options::new().target(target).cache(cache)).unwrap();
    assert_eq!(compiled.call(&mut [100.into()]).unwrap()[0].as_number(), Some((100 + amount).into()));
    compiled.is_cached()
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    let list = |directory: &Path| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    list(cache).flat_map(|directory| list(&directory)).collect()
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    for target in cached_targets() {
        let (cache, other) = (tempdir().unwrap(), tempdir().unwrap());
        assert!(!hits(1, target, cache.path()) && !hits(2, target, other.path()));
        let [entry] = &entries(cache.path())[..] else { panic!("one kernel makes one entry") };
        let whole = fs::read(entry).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        let another_kernels = fs::read(&entries(other.path())[0]).unwrap();
        for damaged in [&[][..], &whole[..whole.len() - 1], &flipped, &another_kernels] {
            fs::write(entry, damaged).unwrap();
            assert_eq!([hits(1, target, cache.path()), hits(1, target, cache.path())], [false, true]);
        }
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    for target in cached_targets() {
        let cache = tempdir().unwrap();
        hits(1, target, cache.path());
        let entry = &entries(cache.path())[0];
        assert!(!hits(1, target, &entry.join("below a file")));
        fs::set_permissions(entry.parent().unwrap(), Permissions::from_mode(0o500)).unwrap();
        assert_eq!([hits(1, target, cache.path()), hits(2, target, cache.path())], [true, false]);
        fs::set_permissions(entry.parent().unwrap(), Permissions::from_mode(0o700)).unwrap();
    }
}

#[test]
fn code_that_others_could_have_written_is_not_run() {
    for target in cached_targets() {
        let cache = tempdir().unwrap();
        hits(1, target, cache.path());
        let entry = &entries(cache.path())[0];
        for path in [entry, entry.parent().unwrap()] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
            fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
            assert!(!hits(1, target, cache.path()));
        }
    }
}

#[test]
fn many_threads_fill_one_cache() {
    for target in cached_targets() {
        let cache = tempdir().unwrap();
        let cache = cache.path();
        std::thread::scope(|scope| (0..6).for_each(|index| drop(scope.spawn(move || hits(index % 2, target, cache)))));
        assert!(entries(cache).len() == 2 && hits(0, target, cache) && hits(1, target, cache));
    }
}

#[test]
fn a_changed_helper_is_compiled_again_and_a_moved_line_is_not() {
    for target in cached_targets() {
        let directory = tempdir().unwrap();
        let path = |name| directory.path().join(name);
        let main = "from helper import step\n@ib.kernel\ndef apply(x: i32):\n    return step(x)\n";
        fs::write(path("main.py"), format!("{PRELUDE}{main}")).unwrap();
        let run = |comment: &str, amount: i32| {
            let helper =
                format!("{PRELUDE}{comment}@ib.func\ndef step(x):\n    assert x > 0\n    return x + {amount}\n");
            fs::write(path("helper.py"), helper).unwrap();
            let kernel = Module::load(path("main.py")).unwrap().kernel("apply").unwrap();
            let compiled = kernel.compile(&[], &Options::new().target(target).cache(path("cache"))).unwrap();
            assert_eq!(compiled.call(&mut [1.into()]).unwrap()[0].as_number(), Some((1 + amount).into()));
            (compiled.is_cached(), compiled.call(&mut [0.into()]).unwrap_err().location().unwrap().line)
        };
        assert_eq!([run("", 1), run("", 2), run("# A comment.\n", 2)], [(false, 6), (false, 6), (true, 7)]);
    }
}

#[test]
fn the_target_the_layout_and_the_schedule_are_in_the_key_and_the_threads_are_not() {
    let cache = tempdir().unwrap();
    let x = ramp(6);
    let rows = || ArrayView::new(&x, &[2, 3]).unwrap();
    for target in targets().into_iter().filter(|&target| target != Target::Interp) {
        let base = || Options::new().target(target).cache(cache.path());
        let hits = |x: ArrayView, options| kernel(SCALE).compile(&[x.into()], &options).unwrap().is_cached();
        assert!(!hits(rows(), base()));
        assert!(hits(rows(), base().threads(5)));
        assert!(!hits(rows().transposed(), base()));
        assert!(!hits(rows(), base().schedule("reorder(j, i)")));
        assert!(!hits(rows(), base().no_cache()));
    }
}

#[test]
fn a_schedule_does_not_outlast_the_array_that_it_names() {
    let cache = tempdir().unwrap();
    let options = Options::new().cache(cache.path()).schedule("split(i, io, ii, factor=4); stage(twice, io)");
    let source = "
@ib.kernel
def sums(x: f32[n]):
    twice, y = x * 2, ib.zeros(n, f32)
    for i in ib.grid(n - 1):
        y[i] = twice[i] + twice[i + 1]
    return y
";
    kernel(source).compile(&[], &options).unwrap();
    let renamed = kernel(&source.replace("twice", "doubled")).compile(&[], &options);
    assert_eq!(renamed.unwrap_err().kind(), isobit::ErrorKind::Schedule);
}
