; Initializers point to later variables of odd types, some of them through aliases.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

%node = type { i24, ptr addrspace(1) }

@head = addrspace(1) global %node { i24 1, ptr addrspace(1) @other.name }
@middle = addrspace(1) global %node { i24 2, ptr addrspace(1) @second.tail }
@tails = addrspace(1) global [2 x %node] [%node zeroinitializer, %node { i24 -3, ptr addrspace(1) null }]
@other.name = alias %node, ptr addrspace(1) @middle
@second.tail = internal alias %node, getelementptr (%node, ptr addrspace(1) @tails, i32 1)
@follow = alias ptr addrspace(1) (ptr addrspace(1)), ptr @next

define internal spir_func ptr addrspace(1) @next(ptr addrspace(1) %node) {
  %place = getelementptr %node, ptr addrspace(1) %node, i32 0, i32 1
  %next = load ptr addrspace(1), ptr addrspace(1) %place
  ret ptr addrspace(1) %next
}

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %middle = call spir_func ptr addrspace(1) @follow(ptr addrspace(1) @head)
  %tail = call spir_func ptr addrspace(1) @follow(ptr addrspace(1) %middle)
  %value = load i24, ptr addrspace(1) %tail
  store i24 %value, ptr addrspace(1) %out
  ret void
}
