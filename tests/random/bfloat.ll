; What LLVM's x86 back end calls to round to bfloat. Older versions of libgcc lack both.

define weak bfloat @__truncsfbf2(float %number) {
  %bits = bitcast float %number to i32
  %kept = lshr i32 %bits, 16
  %odd = and i32 %kept, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %rounded = lshr i32 %sum, 16
  %short = trunc i32 %rounded to i16
  %is_nan = fcmp uno float %number, 0.0
  %chosen = select i1 %is_nan, i16 32704, i16 %short
  %result = bitcast i16 %chosen to bfloat
  ret bfloat %result
}

; Rounding to odd on the way to float makes the second rounding the only one that counts.
define weak bfloat @__truncdfbf2(double %number) {
  %nearest = fptrunc double %number to float
  %back = fpext float %nearest to double
  %number_size = call double @llvm.fabs(double %number)
  %back_size = call double @llvm.fabs(double %back)
  %grew = fcmp ogt double %back_size, %number_size
  %inexact = fcmp one double %back, %number
  %step = zext i1 %grew to i32
  %sticky = zext i1 %inexact to i32
  %bits = bitcast float %nearest to i32
  %toward_zero = sub i32 %bits, %step
  %odd_bits = or i32 %toward_zero, %sticky
  %odd = bitcast i32 %odd_bits to float
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}
