// Compiles a module that LLVM holds in memory, as Mesa would, and writes the object to standard output.
//
//     cc from_llvm.c $(pkg-config --cflags --libs rgcn) $(llvm-config-22 --cflags --ldflags --libs)
//     ./a.out shader.ll gfx1010 > shader.o

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <rgcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef text;
    LLVMModuleRef module;
    char *message = "usage: from_llvm FILE CPU";
    if (argc != 3 || LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &text, &message) ||
        LLVMParseIRInContext(context, text, &module, &message)) {
        fprintf(stderr, "%s\n", message);
        return 2;
    }

    rgcn_compiler *compiler = rgcn_compiler_new();
    rgcn_options options = {.cpu = argv[2]};
    rgcn_error *error;
    char *object;
    size_t size;
    rgcn_status status = rgcn_compile_llvm(compiler, &options, module, &object, &size, &error);
    if (status == RGCN_STATUS_OK) {
        fwrite(object, 1, size, stdout);
        free(object);
    } else {
        fprintf(stderr, "%s\n", error->message);
        rgcn_error_free(error);
    }
    rgcn_compiler_free(compiler);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    return status;
}
