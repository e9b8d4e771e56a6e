//! Checkpoint files: checksummed, and free of any memory layout or decomposition.
//!
//! Format 1 is the bytes `GYRANTCK`, the format as a `u32`, the header's length as a `u64`, the
//! header in JSON, each listed array in row-major order of its global indices, and the CRC-32 of all
//! that. Numbers are little-endian. Each rank writes and reads its own part of the one file.

use crc32fast::Hasher;
use parallel::{Communicator, share};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

pub(crate) const MAGIC: &[u8; 8] = b"GYRANTCK";
const FORMAT: u32 = 1;
const PREAMBLE: u64 = 20;
const BUFFER: usize = 1 << 20;
const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Description {
    name: String,
    /// Bytes in one floating-point value.
    width: usize,
    axes: Vec<(String, usize)>,
}

impl Description {
    fn bytes(&self) -> u64 {
        self.axes.iter().fold(self.width as u64, |bytes, (_, len)| bytes.saturating_mul(*len as u64))
    }
}

/// An axis's name and global length, and the part of it that this rank holds.
pub type Axis<'a> = (&'a str, usize, Range<usize>);

/// This rank's part of an array of `f32` or `f64`, lent to be saved or restored in place.
pub struct Array<'a> {
    description: Description,
    part: Vec<Range<usize>>,
    blocks: Vec<&'a mut [u8]>,
    pitch: usize,
    saved: bool,
}

impl<'a> Array<'a> {
    /// The part lies in `blocks`, one after another. Its runs along the last axis start `stride`
    /// values apart.
    pub fn new<T: bytemuck::Pod>(name: String, axes: &[Axis], blocks: Vec<&'a mut [T]>, stride: usize) -> Self {
        let rows: usize = axes.iter().rev().skip(1).map(|axis| axis.2.len()).product();
        assert_eq!(blocks.iter().map(|block| block.len()).sum::<usize>(), rows * stride);
        let lengths = axes.iter().map(|axis| (axis.0.into(), axis.1)).collect();
        Self {
            description: Description { name, width: size_of::<T>(), axes: lengths },
            part: axes.iter().map(|axis| axis.2.clone()).collect(),
            blocks: blocks.into_iter().map(bytemuck::cast_slice_mut).collect(),
            pitch: stride * size_of::<T>(),
            saved: true,
        }
    }

    /// Marks a part that every rank of `copies` holds, so that only one saves it.
    pub fn shared_by(self, copies: &Communicator) -> Self {
        Self { saved: copies.is_root(), ..self }
    }

    /// Each run along the last axis, with its offset in the whole array.
    fn rows(&mut self) -> impl Iterator<Item = (u64, &mut [u8])> {
        let (Description { width, axes, .. }, part, pitch) = (&self.description, &self.part, self.pitch);
        let used = part.last().map_or(1, Range::len);
        let rows = self.blocks.iter_mut().flat_map(move |block| block.chunks_mut(pitch));
        rows.enumerate().map(move |(row, bytes)| {
            let (mut index, mut offset, mut stride) = (row * used, 0, *width as u64);
            for (part, (_, len)) in part.iter().zip(axes).rev() {
                offset += stride * (part.start + index % part.len()) as u64;
                (index, stride) = (index / part.len(), stride * *len as u64);
            }
            (offset, &mut bytes[..used * width])
        })
    }
}

/// Everything that a simulation needs in order to continue.
pub struct Snapshot<'a> {
    /// Counters and histories. The root's are kept.
    pub state: serde_json::Value,
    pub arrays: Vec<Array<'a>>,
}

#[derive(Deserialize, Serialize)]
struct Header {
    /// The resolved case.
    case: serde_json::Value,
    state: serde_json::Value,
    arrays: Vec<Description>,
}

/// The bytes before the array `name`, or those of all arrays.
fn bytes_before(arrays: &[Description], name: Option<&str>) -> u64 {
    arrays.iter().take_while(|array| Some(&*array.name) != name).map(Description::bytes).fold(0, u64::saturating_add)
}

/// What a run of bytes adds to the CRC of a file in which `after` more follow it. A CRC is linear, so
/// that of the file is the exclusive or of these over all runs, in any order.
fn contribution(mut run: Hasher, after: u64) -> u32 {
    run.combine(&Hasher::new_with_initial_len(0, after));
    run.finalize()
}

/// Writes pieces of a file whose checksummed body is `body` bytes long.
struct Pieces {
    file: BufWriter<File>,
    body: u64,
    position: u64,
    run: Hasher,
    checksum: u32,
}

impl Pieces {
    fn end_run(&mut self) {
        self.checksum ^= contribution(std::mem::take(&mut self.run), self.body - self.position);
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if offset != self.position {
            self.end_run();
            self.file.seek(SeekFrom::Start(offset))?;
        }
        self.run.update(bytes);
        self.position = offset + bytes.len() as u64;
        self.file.write_all(bytes)
    }
}

/// Fills the empty file at `path`, on all ranks together.
pub(crate) fn write(all: &Communicator, path: &Path, case: &serde_json::Value, snapshot: Snapshot) -> io::Result<()> {
    let Snapshot { state, mut arrays } = snapshot;
    let own: Vec<Description> = arrays.iter().map(|array| array.description.clone()).collect();
    let listed = all.all_reduce(own, |mut earlier, mut later| {
        later.retain(|array| !earlier.contains(array));
        earlier.append(&mut later);
        earlier
    });
    let mut head = Vec::new();
    if all.is_root() {
        let header = serde_json::json!(Header { case: case.clone(), state, arrays: listed.clone() }).to_string();
        head = [&MAGIC[..], &FORMAT.to_le_bytes(), &(header.len() as u64).to_le_bytes(), header.as_bytes()].concat();
    }
    let start = all.broadcast(|| head.len() as u64);
    let body = start + bytes_before(&listed, None);
    let mut write_own = || {
        let file = BufWriter::with_capacity(BUFFER, File::options().write(true).open(path)?);
        let mut pieces = Pieces { file, body, position: 0, run: Hasher::new(), checksum: 0 };
        pieces.write(0, &head)?;
        for array in arrays.iter_mut().filter(|array| array.saved) {
            let first = start + bytes_before(&listed, Some(&array.description.name));
            array.rows().try_for_each(|(offset, bytes)| pieces.write(first + offset, bytes))?;
        }
        pieces.end_run();
        let file = pieces.file.into_inner()?;
        file.sync_all().map(|()| (file, pieces.checksum))
    };
    let (mut file, checksum) = all.agree(write_own(), io::Error::other)?;
    let sealed = all.reduce(checksum, |a, b| a ^ b).map_or(Ok(()), |checksum| {
        file.seek(SeekFrom::Start(body))?;
        file.write_all(&checksum.to_le_bytes())?;
        file.sync_all()
    });
    all.agree(sealed, io::Error::other)
}

/// A checkpoint whose checksum holds.
pub struct Checkpoint {
    file: File,
    header: Header,
    data_start: u64,
}

struct Hashing(Hasher);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_bytes<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

impl Checkpoint {
    /// Opens it on all ranks together. Fails with [`io::ErrorKind::Unsupported`] if the file is sound
    /// but of a later format.
    pub(crate) fn open(all: &Communicator, path: &Path) -> io::Result<Self> {
        let hash_own = || {
            let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
            let body = file.get_ref().metadata()?.len().saturating_sub(4);
            let (own, mut run) = (share(body as usize, all.ranks(), all.rank()), Hashing(Hasher::new()));
            file.seek(SeekFrom::Start(own.start as u64))?;
            io::copy(&mut file.by_ref().take(own.len() as u64), &mut run)?;
            file.seek(SeekFrom::Start(body))?;
            let stored = u32::from_le_bytes(read_bytes(&mut file)?);
            Ok((file, body, stored, contribution(run.0, body - own.end as u64)))
        };
        let (mut file, body, stored, checksum) = all.agree(hash_own(), io::Error::other)?;
        if all.all_reduce(checksum, |a, b| a ^ b) != stored || body < PREAMBLE {
            return Err(io::Error::other("its checksum does not match"));
        }
        let read_header = || {
            file.rewind()?;
            if &read_bytes(&mut file)? != MAGIC || u32::from_le_bytes(read_bytes(&mut file)?) != FORMAT {
                return Err(io::Error::new(io::ErrorKind::Unsupported, "its format needs a later version of Gyrant"));
            }
            let len = u64::from_le_bytes(read_bytes(&mut file)?);
            let header = serde_json::from_reader(file.by_ref().take(len))?;
            Ok(Self { file: file.into_inner(), header, data_start: PREAMBLE + len })
        };
        all.agree({ read_header }(), io::Error::other)
    }

    /// The resolved case of the run that wrote it.
    pub fn case(&self) -> &serde_json::Value {
        &self.header.case
    }

    /// Those from that run's set-up and steps. The solver finds those about its results again.
    pub fn warnings(&self) -> Vec<String> {
        Vec::deserialize(&self.header.state["warnings"]).unwrap_or_default()
    }

    pub(crate) fn take_state(&mut self) -> serde_json::Value {
        self.header.state.take()
    }

    /// Fills each array from the stored one of the same name, precision and shape. Other ranks take
    /// no part, and do not learn of an error.
    pub fn read(&mut self, arrays: Vec<Array<'_>>) -> io::Result<()> {
        for mut array in arrays {
            let (stored, name) = (&self.header.arrays, &array.description.name);
            if !stored.contains(&array.description) {
                return Err(io::Error::other(format!("it has no array `{name}` of the right shape")));
            }
            let (mut file, mut position) = (BufReader::new(&self.file), 0);
            file.seek(SeekFrom::Start(self.data_start.saturating_add(bytes_before(stored, Some(name)))))?;
            for (offset, bytes) in array.rows() {
                file.seek_relative((offset - position) as i64)?;
                file.read_exact(bytes)?;
                position = offset + bytes.len() as u64;
            }
        }
        Ok(())
    }
}
