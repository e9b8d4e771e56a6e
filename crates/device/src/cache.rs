//! Compiled CUDA programs, kept between runs. The cache only saves time: one that is missing, damaged or read-only
//! changes nothing else.

use crate::driver::Result;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 256;

pub struct Compiled {
    pub cubin: Vec<u8>,
    pub log: String,
}

pub fn folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("gyrant").join("kernels-1"))
}

/// A file is its checksum, its whole key, its log and its binary. A zero byte ends each text.
fn load(path: &Path, key: &str) -> Option<Compiled> {
    let file = std::fs::read(path).ok()?;
    let body = file.split_first_chunk().filter(|(sum, body)| **sum == crc32fast::hash(body).to_le_bytes())?.1;
    let mut parts = body.splitn(3, |&byte| byte == 0);
    parts.next().filter(|stored| *stored == key.as_bytes())?;
    Some(Compiled { log: String::from_utf8_lossy(parts.next()?).into(), cubin: parts.next()?.into() })
}

/// Removes the oldest files if there are too many.
fn store(folder: &Path, path: &Path, key: &str, compiled: &Compiled) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let (mut file, body) =
        (tempfile::NamedTempFile::new_in(folder)?, [key.as_bytes(), compiled.log.as_bytes(), &compiled.cubin].join(&0));
    file.write_all(&[&crc32fast::hash(&body).to_le_bytes(), &body[..]].concat())?;
    file.persist(path)?;
    let dated = |entry: std::fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut files: Vec<_> = std::fs::read_dir(folder)?.flatten().filter_map(dated).collect();
    files.sort();
    files.iter().rev().skip(MOST_FILES).try_for_each(|(_, path)| std::fs::remove_file(path))
}

pub fn get_or_make(folder: Option<&Path>, key: &str, make: impl FnOnce() -> Result<Compiled>) -> Result<Compiled> {
    let Some(folder) = folder else { return make() };
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let path = folder.join(format!("{:016x}", hasher.finish()));
    load(&path, key).map_or_else(|| make().inspect(|compiled| drop(store(folder, &path, key, compiled))), Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_compiled_again_only_if_its_file_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let get = |key: &str, made: &[u8]| {
            get_or_make(Some(folder.path()), key, || Ok(Compiled { cubin: made.into(), log: "log".into() }))
                .unwrap()
                .cubin
        };
        assert_eq!([get("a", &[1, 0, 2]), get("a", &[3])], [[1, 0, 2]; 2]);
        let path = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        std::fs::write(&path, &std::fs::read(&path).unwrap()[..11]).unwrap();
        assert_eq!([get("a", &[4]), get("b", &[5]), get("a", &[6])], [[4], [5], [4]]);
    }
}
