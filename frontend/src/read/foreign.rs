//! Says what an input is, and what to do with it, when it is not LLVM IR for an AMD GPU.

use super::{Reader, Result};
use crate::{Diagnostic, Location};

const SPIR_V: &str = "this is SPIR-V, not LLVM IR: a Vulkan driver such as RADV lowers it (RADV_DEBUG=llvm,shaders,preoptir prints the IR)";

/// Words that give a language away, and the message. The first that fits is taken.
const LANGUAGES: [(&[&str], &str); 7] = [
    (&["\nbody:"], "this is machine IR: name a pass for it with -run-pass"),
    (
        &["#version ", "layout(", "layout (", "precision highp", "gl_Position", "gl_Frag"],
        "this is GLSL, not LLVM IR: compile it to SPIR-V, which a Vulkan driver such as RADV lowers",
    ),
    (
        &["SV_", "[numthreads", "cbuffer ", "@vertex", "@fragment", "@compute", "<metal_stdlib>"],
        "this is a shading language, not LLVM IR: compile it to SPIR-V, which a Vulkan driver such as RADV lowers",
    ),
    (
        &["MESA_SHADER_"],
        "this is Mesa's NIR, not LLVM IR: RADV_DEBUG=llvm,shaders,preoptir prints the IR that is made from it",
    ),
    (
        &[".target sm_"],
        "this is PTX, for NVIDIA's GPUs: build its source with HIP, for amdgcn-amd-amdhsa",
    ),
    (
        &[".text\n", ".amdgcn_target", ".section", "s_endpgm", "v_mov_b32"],
        "this is assembly: use `rgcn as`",
    ),
    (
        &["#include", "#pragma", "kernel void", "__global__"],
        "this is source code, not LLVM IR: clang -S -emit-llvm --target=amdgcn-amd-amdhsa makes IR of OpenCL or HIP",
    ),
];

pub fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes, [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..])
}

/// Refuses what its size or its first bytes give away.
pub(super) fn refuse_other_formats(text: &[u8]) -> Result<()> {
    let message = match text {
        _ if text.len() > Reader::MAX_BYTES => "the input is larger than 1 GiB",
        _ if is_bitcode(text) => {
            "this is LLVM bitcode: turn it into text with llvm-dis, or build rgcn with the feature `llvm`"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] => {
            "the input is UTF-16: save it as UTF-8"
        }
        [0x7f, b'E', b'L', b'F', ..] => "this is an ELF object, not LLVM IR: `rgcn dis` lists one",
        [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => SPIR_V,
        _ if text.starts_with(b"; SPIR-V") => SPIR_V,
        [b'D', b'X', b'B', b'C', ..] => {
            "this is a DirectX shader, not LLVM IR for AMDGPU: compile its source with dxc -spirv, for a Vulkan driver to lower"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Location::NONE, message))
}

/// A better message than `error`, if the text is in another language or has another `triple`.
#[cold]
pub(super) fn explain(error: Diagnostic, text: &[u8], triple: &str) -> Diagnostic {
    let has = |word: &&str| memchr::memmem::find(text, word.as_bytes()).is_some();
    let mut languages = LANGUAGES.iter().take(if looks_like_ir(text) { 1 } else { usize::MAX });
    let message = match languages.find(|(words, _)| words.iter().any(has)) {
        Some((_, message)) => (*message).to_owned(),
        None if triple.is_empty() || triple.starts_with("amdgcn") => return error,
        None => format!(
            "{error}; this is IR for {triple:?}: have the front end make it for amdgcn-amd-amdhsa"
        ),
    };
    Diagnostic::new(error.location(), message)
}

fn looks_like_ir(text: &[u8]) -> bool {
    let starts = ["define ", "declare ", "target ", "source_filename"];
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start).any(|line| {
        let is_named = matches!(line, [b'@' | b'%' | b'!', ..]) && line.contains(&b'=');
        is_named || starts.iter().any(|start| line.starts_with(start.as_bytes()))
    })
}
