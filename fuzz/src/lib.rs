//! What the fuzz targets share. Any error is a fine answer to an input, unless it blames rgcn.

use rgcn::{Error, ErrorKind, Format, Options, Target};

const PROCESSORS: [&str; 9] =
    ["gfx600", "gfx704", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1200"];
const FORMATS: [Format; 4] =
    [Format::Object, Format::Assembly, Format::SharedObject, Format::Binary];

/// Options that follow from the input's length, so that an input stays an ordinary file.
pub fn options(input: &[u8]) -> Options {
    let processor = PROCESSORS[input.len() % PROCESSORS.len()];
    let mut options = Options::new(Target::new(processor).expect("the processor exists"));
    options.format = FORMATS[input.len() % FORMATS.len()];
    options.verify_machine_code = true;
    options.verify_allocation = true;
    options
}

pub fn expect_no_bug<T>(result: Result<T, Error>, input: &[u8]) {
    if let Err(error) = result {
        assert_ne!(error.kind(), ErrorKind::Internal, "{}", error.render("input", input));
    }
}
