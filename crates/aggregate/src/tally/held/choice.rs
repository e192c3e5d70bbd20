//! Chooses which of the records with one id counts.

use foldhash::HashMap;

use super::overlap::{Arrival, billed_twice};
use super::packed::{Candidate, Completeness, PackedRecords};
use crate::tally::TranscriptId;

/// Whether any of `ids` comes twice. To sort them once is quicker than to look each up as it comes.
pub fn has_repeats(ids: impl Iterator<Item = u64>) -> bool {
    let mut ids: Vec<u64> = ids.collect();
    ids.sort_unstable();
    ids.windows(2).any(|pair| pair[0] == pair[1])
}

/// The best so far of the records with one id.
struct Leader {
    record: usize,
    completeness: Completeness,
}

/// For each record, whether it counts. Fails if periods overlap so that some cost cannot be counted once.
pub fn choose(records: &PackedRecords) -> Result<Vec<bool>, String> {
    let mut counts = vec![false; records.count()];
    let mut ids = records.ids.iter();
    // The other two lists are in the order of these positions.
    let mut positions: HashMap<u64, usize> = HashMap::default();
    let mut arrivals: Vec<Arrival> = Vec::new();
    let mut leaders: Vec<Leader> = Vec::new();
    let mut sessions_with_repeats: HashMap<TranscriptId, &str> = HashMap::default();
    records.each(|record, transcript, candidate| {
        let Some(mark) = candidate.mark else {
            counts[record] = true;
            return;
        };
        let id = *ids.next().expect("a record with a mark has an id");
        let position = *positions.entry(id).or_insert(arrivals.len());
        let contender = Leader { record, completeness: candidate.completeness() };
        let Some(leader) = leaders.get_mut(position) else {
            let Candidate { part, baseline_tokens, stated_tokens, .. } = candidate;
            arrivals.push(Arrival::first(transcript.id, part, mark, baseline_tokens, stated_tokens));
            leaders.push(contender);
            return;
        };
        arrivals[position].repeat(candidate.stated_tokens);
        sessions_with_repeats.entry(transcript.id).or_insert(transcript.session);
        if leader.completeness < contender.completeness {
            *leader = contender;
        }
    });
    let left_out = billed_twice(&arrivals).map_err(|overlap| {
        format!(
            "records of overlapping periods bill session {} twice from {}. Give one run that covers them all, or periods that meet",
            sessions_with_repeats.get(&overlap.transcript).unwrap_or(&""),
            overlap.from
        )
    })?;
    for leader in &leaders {
        counts[leader.record] = true;
    }
    for position in left_out {
        counts[leaders[position].record] = false;
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    use weighbridge_record::Record;

    use super::*;
    use crate::tally::Mark;
    use crate::tally::held::Transcript;

    #[test]
    fn of_records_with_one_id_the_first_most_billed_counts_and_one_with_no_id_always_does() {
        let mut records = PackedRecords::default();
        for (id, billed) in [(Some(1), 5), (Some(2), 1), (None, 0), (Some(1), 9), (Some(1), 9), (None, 0)] {
            let record = Record::default();
            let candidate = Candidate::of(&record, id.map(|id| Mark::of(&record, id)), billed);
            records.start(id, Transcript { id: TranscriptId(7), session: "s" }, &candidate);
            records.journal().end_record();
        }
        assert!(has_repeats(records.ids.iter().copied()));
        assert_eq!(choose(&records).unwrap(), [false, true, true, true, false, true]);
    }
}
