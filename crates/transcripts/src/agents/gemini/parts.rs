//! The Gemini API's "parts": what a message or a tool's result is made of.

use weighbridge_json::{Result, Scanner, Str};

use crate::block::Outcome;
use crate::content::{Bodies, Content};

/// One thing that a list of parts holds.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Text.
    Text(Str<'a>),
    /// An image, in base64.
    Image(&'a str),
    /// A sign that the call failed.
    Failure,
}

/// A `functionResponse` part.
struct FunctionResponse<'a> {
    call_id: &'a str,
    pieces: Vec<Piece<'a>>,
}

/// A string, a part, or a list of parts, as it was logged.
#[derive(Default)]
pub struct Parts<'a> {
    /// What stands outside any `functionResponse`.
    pub pieces: Vec<Piece<'a>>,
    /// The ids of its `functionCall` parts.
    pub call_ids: Vec<&'a str>,
    responses: Vec<FunctionResponse<'a>>,
}

impl<'a> Parts<'a> {
    /// Adds the value at the scanner's position.
    pub fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        match scanner.peek()? {
            b'[' => scanner.array(|scanner| self.read(scanner)),
            b'{' => scanner.object(|scanner, key| self.read_member(scanner, key)),
            _ => scanner.string().map(|text| self.pieces.extend(text.map(Piece::Text))),
        }
    }

    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "text" | "subject" | "description" | "output" | "response" | "parts" => self.read(scanner)?,
            "error" => {
                let start = scanner.position();
                self.read(scanner)?;
                let value = scanner.text()[start..scanner.position()].trim();
                if !matches!(value, "null" | "false" | "\"\"") {
                    self.pieces.push(Piece::Failure);
                }
            }
            "inlineData" => {
                let data = scanner.field("data", Scanner::string)?;
                self.pieces.extend(data.map(|data| Piece::Image(data.escaped())));
            }
            "functionCall" => self.call_ids.extend(scanner.field("id", Scanner::string)?.map(Str::escaped)),
            "functionResponse" => {
                let mut call_id = "";
                let mut inner = Parts::default();
                scanner.object(|scanner, key| match key {
                    "id" => scanner.name().map(|id| call_id = id),
                    _ => inner.read_member(scanner, key),
                })?;
                self.responses.push(FunctionResponse { call_id, pieces: inner.pieces });
            }
            _ => scanner.skip()?,
        }
        Ok(())
    }

    /// Whether any part answers a call.
    pub fn has_responses(&self) -> bool {
        !self.responses.is_empty()
    }

    /// Each `functionResponse`, as the result of the call that it names.
    pub fn outcomes(&self, bodies: Bodies) -> impl Iterator<Item = Outcome> {
        self.responses.iter().map(move |response| outcome(response.call_id, &response.pieces, bodies))
    }

    /// These parts as the result of one call.
    ///
    /// Once a chat has been resumed, each of a turn's calls holds the responses to all of them. Only its own counts.
    pub fn into_outcome(mut self, call_id: &str, bodies: Bodies) -> Outcome {
        if self.responses.iter().any(|response| response.call_id == call_id) {
            self.responses.retain(|response| response.call_id == call_id);
        }
        let responses = self.responses.into_iter().flat_map(|response| response.pieces);
        let pieces: Vec<Piece> = responses.chain(self.pieces).collect();
        outcome(call_id, &pieces, bodies)
    }
}

/// The text and images among `pieces`.
pub fn content<'a>(pieces: &[Piece<'a>]) -> Content<'a> {
    let mut content = Content::default();
    for piece in pieces {
        match *piece {
            Piece::Text(text) => content.add_text(Some(text)),
            Piece::Image(base64) => content.add_image(base64),
            Piece::Failure => {}
        }
    }
    content
}

fn outcome(call_id: &str, pieces: &[Piece], bodies: Bodies) -> Outcome {
    let failed = pieces.iter().any(|piece| matches!(piece, Piece::Failure));
    Outcome::new(call_id, content(pieces), failed, bodies)
}
