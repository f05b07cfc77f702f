; Stack memory that each iteration gives back is one variable, even if its address escapes.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %slot = alloca ptr
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %saved = call ptr @llvm.stacksave.p0()
  %memory = alloca i24, i32 3
  store ptr %memory, ptr %slot
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %value = load i24, ptr addrspace(1) %from
  store i24 %value, ptr %memory
  %again = load ptr, ptr %slot
  %copy = load i24, ptr %again
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i24 %copy, ptr addrspace(1) %to
  call void @llvm.stackrestore.p0(ptr %saved)
  %next = add i32 %index, 1
  %is.done = icmp eq i32 %next, 4
  br i1 %is.done, label %done, label %loop

done:
  ret void
}
