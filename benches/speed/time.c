// Prints the microseconds that the C library takes for a file, at best: time CPU FILE

#include <rgcn.h>
#include <stdio.h>
#include <time.h>

static char source[1 << 22];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[2], "rb") : NULL;
    if (!file) return 2;
    size_t length = fread(source, 1, sizeof source, file);

    rgcn_compiler *compiler = rgcn_compiler_new();
    rgcn_options options = {.cpu = arguments[1], .format = RGCN_FORMAT_OBJECT};
    double best = 1e18;
    for (double begun = now(), start; (start = now()) < begun + 3e5;) {
        rgcn_output *output;
        rgcn_error *error;
        if (rgcn_compile(compiler, &options, source, length, &output, &error)) return 1;
        rgcn_output_free(output);
        double taken = now() - start;
        if (taken < best) best = taken;
    }
    printf("%f", best);
    return 0;
}
