//! Users' names stay text in assembly, in JSON and on the report's page.

use serde_json::Value;

use crate::{folder_with, rgcn, text};

const NAMES: [&str; 12] = [
    "say \"hi\"",
    "a\n\ts_endpgm",
    "</script><img src=x onerror=alert(1)>",
    "<!--",
    "back\\slash",
    "a;b /* c // d # e",
    "x\n.end_amdgpu_metadata\n- y: [",
    "/*data*/",
    "v0",
    "glc",
    "1b",
    "имя 名前",
];

/// A kernel with a loop that reads a table.
fn module(kernel: &str, table: &str, block: &str) -> String {
    let escape = |name: &str| name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>();
    let [kernel, table, block] = [kernel, table, block].map(escape);
    format!(
        r#"target triple = "amdgcn-amd-amdhsa"
        @"{table}" = protected addrspace(4) constant [2 x i32] [i32 1, i32 2]
        define amdgpu_kernel void @"{kernel}"(ptr addrspace(1) %p, i32 %"{block}0") {{
          br label %"{block}"
        "{block}":
          %at = getelementptr i32, ptr addrspace(4) @"{table}", i32 %"{block}0"
          %step = load i32, ptr addrspace(4) %at
          %old = atomicrmw add ptr addrspace(1) %p, i32 %step monotonic
          %again = icmp eq i32 %old, 0
          br i1 %again, label %"{block}", label %end
        end:
          ret void
        }}"#
    )
}

#[test]
fn a_listing_assembles_to_the_object_whatever_the_names() {
    for name in NAMES {
        for source in [module(name, "table", name), module("kernel", name, "loop")] {
            let folder = folder_with("names-assembly", &[("a.ll", &source)]);
            let run = |arguments: &str| {
                let output = rgcn(&folder, &format!("{arguments} -mcpu=gfx1010"));
                assert!(output.status.success(), "{name}: {}", text(&output.stderr));
                text(&output.stdout)
            };
            run("a.ll -o a.s");
            run("a.ll -filetype=obj -o direct.o");
            run("as a.s -filetype=obj -o assembled.o");
            assert_eq!(run("dis assembled.o"), run("dis direct.o"));
        }
    }
}

#[test]
fn a_name_that_assembly_keeps_for_itself_is_refused_in_a_listing() {
    let folder = folder_with("names-kept", &[("a.ll", &module("kernel", ".LBB0_1", "loop"))]);
    assert!(text(&rgcn(&folder, "a.ll -mcpu=gfx900").stderr).contains("a meaning of its own"));
    assert!(rgcn(&folder, "a.ll -mcpu=gfx900 -filetype=obj -o a.o").status.success());
}

#[test]
fn statistics_and_the_page_give_each_name_back() {
    for name in NAMES {
        let source = format!("; {}\n{}", name.replace('\n', " "), module(name, "table", "loop"));
        let folder = folder_with("names-json", &[("a.ll", &source)]);
        let json = rgcn(&folder, "a.ll -mcpu=gfx900 -filetype=null --stats=json").stdout;
        assert_eq!(serde_json::from_slice::<Value>(&json).unwrap()[0]["function"], name);

        let page = text(&rgcn(&folder, "report a.ll -mcpu=gfx900").stdout);
        let data = page.split_once("id=\"data\">").unwrap().1.split('<').next().unwrap();
        let data: Value = serde_json::from_str(data).unwrap();
        assert_eq!(data["functions"][0]["statistics"]["function"], name);
        assert!(
            source.lines().eq(data["source"]
                .as_array()
                .unwrap()
                .iter()
                .map(|line| line.as_str().unwrap()))
        );
    }
}
