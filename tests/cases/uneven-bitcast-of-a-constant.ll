; Bitcasts between vectors where neither length divides the other, which LLVM folds wrongly once
; inlining or an optimizer has made their operands constant.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

define internal spir_func void @regroup(ptr addrspace(1) %out, ptr %done, <4 x i40> %wide,
                                        <3 x i16> %shorts) alwaysinline {
  %floats = bitcast <4 x i40> %wide to <5 x float>
  store <5 x float> %floats, ptr addrspace(1) %out, align 4
  %narrow = bitcast <3 x i16> %shorts to <8 x i6>
  %bytes = zext <8 x i6> %narrow to <8 x i8>
  %out.32 = getelementptr i8, ptr addrspace(1) %out, i64 32
  store <8 x i8> %bytes, ptr addrspace(1) %out.32, align 8
  store i32 1, ptr %done
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %done = alloca i32
  call spir_func void @regroup(ptr addrspace(1) %out, ptr %done,
    <4 x i40> <i40 u0x1514131211, i40 u0x2524232221, i40 u0x3534333231, i40 u0x4544434241>,
    <3 x i16> <i16 u0x1234, i16 u0x5678, i16 u0x7ABC>)
  %triple = bitcast <2 x i48> <i48 u0x565554535251, i48 u0x666564636261> to <3 x i32>
  %last = extractelement <3 x i32> %triple, i32 2
  %out.48 = getelementptr i8, ptr addrspace(1) %out, i64 48
  store i32 %last, ptr addrspace(1) %out.48, align 4
  ret void
}
