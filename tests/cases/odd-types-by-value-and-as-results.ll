; Memory passed by value is a copy, whatever it holds, also through a function pointer.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

%odd = type { i1, i24, <5 x i16>, [0 x i32], i40 }

define internal spir_func void @change(ptr sret(%odd) %result, ptr byval(%odd) %copy) {
  %last = getelementptr %odd, ptr %copy, i32 0, i32 4
  %old = load i40, ptr %last
  %new = mul i40 %old, 3
  store i40 %new, ptr %last
  %whole = load %odd, ptr %copy
  store %odd %whole, ptr %result
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %argument = alloca %odd
  %result = alloca %odd
  %slot = alloca ptr
  %read = load %odd, ptr addrspace(1) %in
  %given = insertvalue %odd %read, i1 true, 0
  store %odd %given, ptr %argument
  call spir_func void @change(ptr sret(%odd) %result, ptr byval(%odd) %argument)
  store volatile ptr @change, ptr %slot
  %callee = load volatile ptr, ptr %slot
  %second = alloca %odd
  call spir_func void %callee(ptr sret(%odd) %second, ptr byval(%odd) %result)
  %kept = load %odd, ptr %argument
  %once = load %odd, ptr %result
  %twice = load %odd, ptr %second
  %out.1 = getelementptr %odd, ptr addrspace(1) %out, i32 1
  %out.2 = getelementptr %odd, ptr addrspace(1) %out, i32 2
  store %odd %kept, ptr addrspace(1) %out
  store %odd %once, ptr addrspace(1) %out.1
  store %odd %twice, ptr addrspace(1) %out.2
  ret void
}
