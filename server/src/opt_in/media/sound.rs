//! Recording sound.

use std::io::Cursor;

use agent_bridge_protocol::Error;

use super::gstreamer::CaptureProcess;
use super::sources::Source;
use crate::base::failure::Result;

const RATE: u32 = 48_000;

/// Recorded samples. They are mono, which is what speech models take.
pub struct Sound(Vec<i16>);

impl Sound {
    /// Records for `most_seconds`, or until `end` completes. If `end` fails, nothing is kept.
    pub async fn record(
        source: &Source,
        most_seconds: f64,
        end: impl Future<Output = Result<()>>,
    ) -> Result<Self> {
        let format = format!("audio/x-raw,format=S16LE,layout=interleaved,rate={RATE},channels=1");
        let mut capture =
            CaptureProcess::start(source, &format!("audio/x-raw ! audioconvert ! audioresample ! {format}"))?;
        let (mut bytes, samples) = (Vec::new(), (most_seconds * f64::from(RATE)) as usize);
        let fill = async {
            while bytes.len() < samples * size_of::<i16>() {
                capture.read_into(&mut bytes).await?;
            }
            Ok(())
        };
        tokio::select! { biased; ended = end => ended, filled = fill => filled }?;
        Ok(Self(bytes.as_chunks().0.iter().take(samples).map(|sample| i16::from_le_bytes(*sample)).collect()))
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
