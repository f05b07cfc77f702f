; One pointer is now a global of address space 0, and now a stack variable.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

%pair = type { i32, i32 }

@table = internal constant %pair { i32 5, i32 7 }
@counter = internal global i32 100
@pointer = internal global ptr @counter

define internal spir_func i32 @second(ptr byval(%pair) %pair) noinline {
  %place = getelementptr %pair, ptr %pair, i32 0, i32 1
  %value = load i32, ptr %place
  ret i32 %value
}

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %local = alloca %pair
  call void @llvm.lifetime.start.p0(i64 -1, ptr %local)
  call void @llvm.memcpy.p0.p1.i64(ptr %local, ptr addrspace(1) %in, i64 8, i1 false)
  %flag = load i8, ptr addrspace(1) %in
  %is.odd = trunc i8 %flag to i1
  %first = select i1 %is.odd, ptr @table, ptr %local
  %other = select i1 %is.odd, ptr %local, ptr @table
  %a = call spir_func i32 @second(ptr byval(%pair) %first)
  %b = call spir_func i32 @second(ptr byval(%pair) %other)
  %counter = load ptr, ptr @pointer
  %old = atomicrmw add ptr %counter, i32 %a monotonic
  %c = load i32, ptr @counter
  call void @llvm.lifetime.end.p0(i64 -1, ptr %local)
  %out.1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %b, ptr addrspace(1) %out
  store i32 %c, ptr addrspace(1) %out.1
  ret void
}

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
