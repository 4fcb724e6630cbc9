//! Thins a scan of any size, a bucket at a time.

use tidemark_graph::memory;
use tidemark_lod::MergeOptions;

use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::options::Keep;
use crate::space::Buckets;
use crate::store::{BLOCK_SPLATS, Store};

/// Each bucket keeps the same fraction of its splats.
pub(crate) fn thin(store: Store, keep: Keep, antialiased: bool, job: &Job<'_>) -> Result<Store> {
    let total = store.len();
    let keep = keep.of(total);
    if keep >= total {
        return Ok(store);
    }
    let sh_degree = store.sh_degree();
    let options = MergeOptions {
        sh_degree,
        antialiased,
        ..MergeOptions::default()
    };
    let mut thinned = Store::new(job);
    let mut seen = 0;
    Buckets::new(store, job)?.for_each(job, Stage::Thinning, |bucket| {
        seen += bucket.len() as u64;
        let share = (seen * keep as u64 / total as u64) as usize - thinned.len();
        if share == 0 {
            return Ok(());
        }
        let mut splats = Vec::new();
        memory::extend(&mut splats, bucket.into_iter().map(|splat| splat.splat()))?;
        for block in tidemark_lod::thin(&splats, share, options, &job.runtime)?.chunks(BLOCK_SPLATS)
        {
            thinned.push(&Vec::from_iter(block.iter().map(Gaussian::from)), sh_degree)?;
        }
        Ok(())
    })?;
    Ok(thinned)
}
