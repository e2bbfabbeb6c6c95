//! A file that appears whole or not at all.
//!
//! Until it is published the data sits in a file with no name, so even a killed run leaves nothing
//! behind. A device or a pipe, such as `/dev/null`, is written directly and never replaced.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub struct OutputFile {
    /// The path as it was given.
    path: PathBuf,
    /// The regular file to create or replace, with links resolved.
    target: Option<PathBuf>,
    data: BufWriter<File>,
}

impl OutputFile {
    /// Fails now if the path cannot be written, and changes nothing there yet.
    pub fn prepare(path: &Path) -> Result<Self> {
        let (target, data) = open(path).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), target, data: BufWriter::with_capacity(1 << 16, data) })
    }

    pub fn write<E: Into<anyhow::Error>>(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> Result<(), E>,
    ) -> Result<()> {
        let written = write(&mut self.data).map_err(Into::into);
        written.with_context(|| cannot_write(&self.path))
    }

    pub fn publish(mut self) -> Result<()> {
        self.write(Write::flush)?;
        let Some(target) = &self.target else {
            return Ok(());
        };
        replace(target, self.data.get_mut()).with_context(|| cannot_write(&self.path))
    }
}

/// The files of the `outputs` that are given, which overwrite neither each other nor one of the `inputs`.
/// All come with their flags.
pub fn prepare_outputs(
    inputs: &[(&str, Option<&Path>)],
    outputs: [(&str, Option<&Path>); 2],
) -> Result<[Option<OutputFile>; 2]> {
    let [first, second] = outputs.map(|it| it.1.map(OutputFile::prepare).transpose());
    let files = [first?, second?];
    let inputs = inputs.iter().filter_map(|&(flag, path)| Some((flag, path?.canonicalize().ok()?)));
    let mut taken: Vec<_> = inputs.collect();
    for ((second, _), file) in outputs.into_iter().zip(files.iter().map(Option::as_ref)) {
        let Some(target) = file.and_then(|it| it.target.clone()) else { continue };
        for (first, path) in &taken {
            ensure!(
                *path != target,
                "{first} and {second} name the same file; give {second} another"
            );
        }
        taken.push((second, target));
    }
    Ok(files)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn open(path: &Path) -> io::Result<(Option<PathBuf>, File)> {
    let target = match File::options().write(true).open(path) {
        Ok(file) if !file.metadata()?.is_file() => return Ok((None, file)),
        Ok(_) => path.canonicalize()?,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            // Only creating it shows that the name is one that the file system takes.
            File::create(path)?;
            let target = path.canonicalize()?;
            fs::remove_file(&target)?;
            target
        }
        Err(error) => return Err(error),
    };
    let data = tempfile::tempfile_in(folder(&target))?;
    Ok((Some(target), data))
}

fn replace(target: &Path, data: &mut File) -> io::Result<()> {
    // Unlike the default for a temporary file, this gives the permissions of any new file.
    let mut copy =
        tempfile::Builder::new().make_in(folder(target), |path| File::create_new(path))?;
    if let Ok(old) = target.metadata() {
        copy.as_file().set_permissions(old.permissions())?;
    }
    data.rewind()?;
    io::copy(data, copy.as_file_mut())?;
    copy.persist(target)?;
    Ok(())
}

fn folder(file: &Path) -> &Path {
    file.parent().expect("a canonical file has a parent")
}
