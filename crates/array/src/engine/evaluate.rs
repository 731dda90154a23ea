//! Runs a graph as a sequence of jobs.

use std::sync::Arc;

use super::graph::{Node, Reduction};
use super::job;
use super::lower::{Lowered, Prerequisite, lower};
use super::sharing::shared_results;
use super::snapshot::Snapshot;
use crate::Result;
use crate::device::{check_process, timeline};

/// One pass over the elements of `source`, which gives the value of `node`.
pub(super) struct Pass<'a> {
    pub node: &'a Node,
    pub lowered: Lowered,
    pub source: &'a Node,
    pub reduction: Option<Reduction>,
}

/// The value of `root`, dense and in memory of its own.
pub(crate) fn evaluate(root: &Arc<Node>) -> Result<Snapshot> {
    if root.is_result() { compute(root).map(drop) } else { compute_shared(root) }?;
    schedule(root, &mut run)
}

/// The value of `root`, dense. It is not copied if it is that already.
pub(crate) fn dense(root: &Arc<Node>) -> Result<Snapshot> {
    check_process()?;
    match root.elements() {
        Some(elements) if elements.layout.is_dense() => Ok(elements),
        _ if root.is_result() => compute(root),
        _ => evaluate(root),
    }
}

/// The value of a result, which keeps it from now on.
pub(super) fn compute(result: &Arc<Node>) -> Result<Snapshot> {
    compute_shared(result)?;
    if let Some(elements) = result.elements() {
        return Ok(elements);
    }
    schedule(result, &mut run).inspect(|elements| result.remember(elements.clone()))
}

fn compute_shared(root: &Arc<Node>) -> Result<()> {
    check_process()?;
    shared_results(root).iter().try_for_each(|result| compute(result).map(drop))
}

/// Lowers `root` for a pass over `count` elements, and computes all that this needs.
pub(super) fn lowered_for(root: &Arc<Node>, count: usize) -> Result<Lowered> {
    compute_shared(root).and_then(|()| prepare(root, count, &mut run))
}

fn run(Pass { node, lowered, source, reduction }: Pass) -> Result<Snapshot> {
    let result = Snapshot::uninitialised(node.shape, node.dtype)?;
    // The work belongs to the line that wrote the expression, and not to the one that needs its value.
    timeline::labelled(node.label.clone(), || job::run(&lowered, source, reduction, &result))?;
    Ok(result)
}

/// Calls `run` for each node that needs a pass of its own, the root last.
pub(super) fn schedule(
    root: &Arc<Node>,
    run: &mut impl FnMut(Pass) -> Result<Snapshot>,
) -> Result<Snapshot> {
    let (source, reduction) = root.source();
    let lowered = prepare(&source, source.shape.count(), run)?;
    run(Pass { node: root, lowered, source: &source, reduction })
}

/// Lowers `root` for a pass over `count` elements, once all that it needs has been computed.
fn prepare(
    root: &Arc<Node>,
    count: usize,
    run: &mut impl FnMut(Pass) -> Result<Snapshot>,
) -> Result<Lowered> {
    let mut waiting: Vec<Arc<Node>> = Vec::new();
    loop {
        let Some(node) = waiting.pop() else {
            match lower(root, count) {
                Ok(lowered) => return Ok(lowered),
                Err(Prerequisite(first)) => waiting.push(first),
            }
            continue;
        };
        let (source, reduction) = node.source();
        match lower(&source, source.shape.count()) {
            Ok(lowered) => {
                node.remember(run(Pass { node: &node, lowered, source: &source, reduction })?);
            }
            Err(Prerequisite(first)) => waiting.extend([node, first]),
        }
    }
}
