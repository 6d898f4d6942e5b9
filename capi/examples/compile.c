// Compiles a shader, shows its listing and uploads it; then shows what an error looks like.
//
//     cc compile.c $(pkg-config --cflags --libs rgcn)

#include <rgcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SOURCE[] = "define amdgpu_ps float @main(float %x) {\n"
                             "  %square = fmul float %x, %x\n"
                             "  ret float %square\n"
                             "}\n";

static void require(rgcn_status status, rgcn_error **error) {
    if (status != RGCN_STATUS_OK) {
        fprintf(stderr, "%zu:%zu: %s\n", (*error)->line, (*error)->column, (*error)->message);
        exit(status);
    }
}

int main(void) {
    rgcn_compiler *compiler = rgcn_compiler_new();
    rgcn_options options = {.cpu = "gfx1010", .format = RGCN_FORMAT_ASSEMBLY};
    rgcn_error *error;

    rgcn_output *output;
    require(rgcn_compile(compiler, &options, SOURCE, strlen(SOURCE), &output, &error), &error);
    size_t size;
    const uint8_t *listing = rgcn_output_bytes(output, &size);
    fwrite(listing, 1, size, stdout);
    rgcn_output_free(output);

    rgcn_shader *shader;
    require(rgcn_compile_shader(compiler, &options, SOURCE, strlen(SOURCE), &shader, &error), &error);
    rgcn_registers registers = rgcn_shader_registers(shader);
    void *memory = malloc(registers.image_size);
    require(rgcn_shader_upload(shader, 0x100000, NULL, NULL, memory, registers.image_size, &error), &error);
    printf("%u VGPRs, RSRC1 %#x\n", rgcn_shader_statistics(shader).vgprs, registers.rsrc1);
    free(memory);
    rgcn_shader_free(shader);

    if (rgcn_compile(compiler, &options, SOURCE, 60, &output, &error) != RGCN_STATUS_BAD_INPUT) {
        return 1;
    }
    printf("cut short: %zu:%zu: %s\n", error->line, error->column, error->message);
    rgcn_error_free(error);
    rgcn_compiler_free(compiler);
    return 0;
}
