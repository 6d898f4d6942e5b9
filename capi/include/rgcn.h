/* The C interface of rgcn. Generated from capi/src: do not edit. */

#ifndef RGCN_H
#define RGCN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct LLVMOpaqueModule;

// How a call ended. The numbers are the exit statuses of the command.
typedef enum rgcn_status {
  RGCN_STATUS_OK = 0,
  // The input is malformed or not supported.
  RGCN_STATUS_BAD_INPUT = 1,
  // An option or an argument is wrong.
  RGCN_STATUS_MISUSE = 2,
  // A bug in rgcn.
  RGCN_STATUS_BUG = 70,
} rgcn_status;

// What a compile makes.
typedef enum rgcn_format {
  // A relocatable ELF file.
  RGCN_FORMAT_OBJECT = 0,
  RGCN_FORMAT_ASSEMBLY = 1,
  // A code object that an HSA runtime can load.
  RGCN_FORMAT_SHARED_OBJECT = 2,
  // The code and nothing else.
  RGCN_FORMAT_BINARY = 3,
} rgcn_format;

// Keeps its buffers from one compile to the next. Use it on one thread at a time.
typedef struct rgcn_compiler rgcn_compiler;

// A compiled file.
typedef struct rgcn_output rgcn_output;

// One entry point with its constant data. Threads may share it.
typedef struct rgcn_shader rgcn_shader;

// Why a call failed. Free it with `rgcn_error_free`.
typedef struct rgcn_error {
  // UTF-8, ended by a zero.
  char *message;
  // Counted from 1, or 0 if no one place is to blame.
  size_t line;
  size_t column;
} rgcn_error;

// How to compile. All zeros are the defaults, which leave the target to the input.
typedef struct rgcn_options {
  // Such as "gfx1010", or null.
  const char *cpu;
  // Such as "amdgcn-mesa-mesa3d", or null.
  const char *triple;
  // Such as "+wavefrontsize64", or null.
  const char *features;
  // An `rgcn_format`.
  uint32_t format;
  // As `-O0`.
  bool no_optimisation;
  // As `-fp-contract=fast`.
  bool fast_contraction;
  // Whether to check the machine code between passes.
  bool verify;
} rgcn_options;

// The size of a function and what it needs of the hardware.
typedef struct rgcn_statistics {
  uint32_t wave_size;
  uint32_t instructions;
  uint32_t code_bytes;
  uint32_t sgprs;
  uint32_t vgprs;
  uint32_t spilled_sgprs;
  uint32_t spilled_vgprs;
  // For each lane.
  uint32_t scratch_bytes;
  uint32_t lds_bytes;
  // Waves for each SIMD.
  uint32_t occupancy;
} rgcn_statistics;

// What a driver needs to place and launch a shader.
typedef struct rgcn_registers {
  // The bytes that `rgcn_shader_upload` writes.
  size_t image_size;
  // What their address must be a multiple of.
  uint64_t alignment;
  // Where an HSA kernel's descriptor is among them, or else 0.
  uint64_t descriptor_offset;
  uint32_t rsrc1;
  // For a graphics stage the driver adds its count of user SGPRs.
  uint32_t rsrc2;
  uint32_t ps_input_ena;
  uint32_t ps_input_addr;
  uint32_t scratch_bytes_per_wave;
} rgcn_registers;

// Sets `*value` to the value of an outside symbol, or returns false.
typedef bool (*rgcn_resolver)(void *user, const char *name, uint64_t *value);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Such as "0.1.0".
const char *rgcn_version(void);

struct rgcn_compiler *rgcn_compiler_new(void);

void rgcn_compiler_free(struct rgcn_compiler *compiler);

void rgcn_error_free(struct rgcn_error *error);

// Compiles LLVM IR. On success sets `*output`; otherwise sets `*error`, unless `error` is null.
enum rgcn_status rgcn_compile(struct rgcn_compiler *compiler,
                              const struct rgcn_options *options,
                              const char *source,
                              size_t length,
                              struct rgcn_output **output,
                              struct rgcn_error **error);

// The file, which lives as long as `output`. A listing does not end in a zero.
const uint8_t *rgcn_output_bytes(const struct rgcn_output *output, size_t *size);

// The name of a function, or null past the last. Fills in `*statistics` unless that is null.
const char *rgcn_output_function(const struct rgcn_output *output,
                                 size_t index,
                                 struct rgcn_statistics *statistics);

void rgcn_output_free(struct rgcn_output *output);

// Writes 32 bytes that depend on the source, the options and the version of rgcn.
enum rgcn_status rgcn_cache_key(const struct rgcn_options *options,
                                const char *source,
                                size_t length,
                                uint8_t *key);

#if defined(RGCN_LLVM)
// Compiles an `LLVMModuleRef` of LLVM 22, which is left as it was. On success `*file` is a
// block of `*size` bytes from `malloc`, which the caller frees with `free`.
enum rgcn_status rgcn_compile_llvm(struct rgcn_compiler *compiler,
                                   const struct rgcn_options *options,
                                   struct LLVMOpaqueModule *module,
                                   char **file,
                                   size_t *size,
                                   struct rgcn_error **error);
#endif

// Compiles a module of one entry point. On success sets `*shader`.
enum rgcn_status rgcn_compile_shader(struct rgcn_compiler *compiler,
                                     const struct rgcn_options *options,
                                     const char *source,
                                     size_t length,
                                     struct rgcn_shader **shader,
                                     struct rgcn_error **error);

// Joins parts, such as a prolog, a main part and an epilog. On success sets `*whole`.
enum rgcn_status rgcn_shader_join(const struct rgcn_shader *const *parts,
                                  size_t count,
                                  struct rgcn_shader **whole,
                                  struct rgcn_error **error);

struct rgcn_registers rgcn_shader_registers(const struct rgcn_shader *shader);

struct rgcn_statistics rgcn_shader_statistics(const struct rgcn_shader *shader);

// Writes the shader, relocated for the GPU address `address`, to `destination`. `resolve` may be
// null if the shader refers to nothing outside.
enum rgcn_status rgcn_shader_upload(const struct rgcn_shader *shader,
                                    uint64_t address,
                                    rgcn_resolver resolve,
                                    void *user,
                                    void *destination,
                                    size_t capacity,
                                    struct rgcn_error **error);

void rgcn_shader_free(struct rgcn_shader *shader);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RGCN_H */
