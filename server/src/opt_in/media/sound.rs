//! Recording sound.

use std::io::Cursor;

use agent_bridge_protocol::{Device, Error};

use super::capture::{self, CLIENT_NAME, CaptureProcess, NO_FALLBACK};
use super::sources::Source;
use crate::base::failure::Result;

const RATE: u32 = 48_000;

/// Starts a process that writes bare samples. GStreamer would not do: its PipeWire source restarts the pipeline
/// whenever the stream pauses, as one does while it is being linked, and can then stay silent for good.
async fn start_recorder(source: &Source) -> Result<CaptureProcess> {
    let recorder = || capture::command("pw-record", &source.folder);
    // A pw-record that knows this option writes a header without it. An older one never writes a header.
    let knows_raw =
        recorder().args(["--raw", "--version"]).output().await.is_ok_and(|it| it.status.success());
    let is_output = source.device == Device::Output;
    let names = format!("node.name={CLIENT_NAME},application.name={CLIENT_NAME}");
    CaptureProcess::start(
        recorder()
            .args(knows_raw.then_some("--raw"))
            .args(["--format=s16", "--channels=1", "--latency=20ms"])
            .arg(format!("--rate={RATE}"))
            .arg(format!("--target={}", source.serial))
            .arg(format!("--properties={{{names},{NO_FALLBACK},stream.capture.sink={is_output}}}"))
            .arg("-"),
        "It needs PipeWire's pw-record.",
    )
}

/// Recorded samples. They are mono, which is what speech models take.
pub struct Sound(Vec<i16>);

impl Sound {
    /// Records for `most_seconds`, or until `end` completes. If `end` fails, nothing is kept.
    pub async fn record(
        source: &Source,
        most_seconds: f64,
        end: impl Future<Output = Result<()>>,
    ) -> Result<Self> {
        let mut capture = start_recorder(source).await?;
        let (mut bytes, samples) = (Vec::new(), (most_seconds * f64::from(RATE)) as usize);
        let fill = async {
            while bytes.len() < samples * size_of::<i16>() {
                capture.read_into(&mut bytes).await?;
            }
            Ok(())
        };
        tokio::select! { biased; ended = end => ended, filled = fill => filled }?;
        Ok(Self(bytes.as_chunks().0.iter().take(samples).map(|sample| i16::from_ne_bytes(*sample)).collect()))
    }

    pub fn seconds(&self) -> f64 {
        self.0.len() as f64 / f64::from(RATE)
    }

    /// Returns the loudest sample's level, from 0 for silence to 1.
    pub fn peak(&self) -> f64 {
        f64::from(self.0.iter().map(|sample| sample.unsigned_abs()).max().unwrap_or(0)) / -f64::from(i16::MIN)
    }

    pub fn to_wav(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        let mut write = || {
            let format = hound::WavSpec {
                channels: 1,
                sample_rate: RATE,
                bits_per_sample: 16,
                sample_format: hound::SampleFormat::Int,
            };
            let mut writer = hound::WavWriter::new(&mut file, format)?;
            self.0.iter().try_for_each(|sample| writer.write_sample(*sample))?;
            writer.finalize()
        };
        write().map_err(|error| Error::failed(format!("cannot make the WAV: {error}")))?;
        Ok(file.into_inner())
    }
}
