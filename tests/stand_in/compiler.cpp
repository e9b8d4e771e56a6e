// A stand-in for libnvrtc. It compiles a program for the CPU, by the command COMPILER, whose input is the source and whose
// output is the image or else the log.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>

struct Program {
    std::string source, log, image;
};
enum Result { SUCCESS, INVALID_INPUT = 3, INVALID_OPTION = 5, COMPILATION };

extern "C" {
// No real one has this version, so the kernels' cache tells them apart.
Result nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 99, SUCCESS; }
Result nvrtcDestroyProgram(Program** program) { return delete *program, *program = nullptr, SUCCESS; }
Result nvrtcGetProgramLogSize(Program* program, size_t* bytes) { return *bytes = program->log.size() + 1, SUCCESS; }
Result nvrtcGetProgramLog(Program* program, char* log) { return strcpy(log, program->log.c_str()), SUCCESS; }
Result nvrtcGetCUBINSize(Program* program, size_t* bytes) { return *bytes = program->image.size(), SUCCESS; }
Result nvrtcGetCUBIN(Program* program, char* image) { return program->image.copy(image, program->image.size()), SUCCESS; }

Result nvrtcCreateProgram(Program** program, const char* source, const char*, int headers, const char**, const char**) {
    return headers == 0 ? *program = new Program{source}, SUCCESS : INVALID_INPUT;
}

Result nvrtcCompileProgram(Program* program, int count, const char** options) {
    // Only a real architecture gives a cubin.
    if (count == 0 || strcmp(options[0], "--gpu-architecture=sm_90") != 0) return INVALID_OPTION;
    int file = memfd_create("source", 0);
    if (write(file, program->source.data(), program->source.size()) < 0) return INVALID_INPUT;
    FILE* pipe = popen((COMPILER " < /proc/self/fd/" + std::to_string(file)).c_str(), "r");
    std::string output;
    for (int byte; (byte = getc(pipe)) != EOF;) output += byte;
    bool compiled = pclose(pipe) == 0;
    (compiled ? program->image : program->log) = output;
    return close(file), compiled ? SUCCESS : COMPILATION;
}
}
