// SPIR-V on its way in and out of a translation, in whichever form.
#pragma once

#include "api/result.h"

// Opens the translation's parser on its source, and validates that if the options say so.
void open_spirv_input(Translation *translation);

// Makes a new module the result's output, validated and in the form that the options ask for.
void set_spirv_output(Translation *translation, Words words);
