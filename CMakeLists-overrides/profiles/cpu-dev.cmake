# The quickest build that runs the tests. Eager operators are slow in it.
fragment(wheel)
fragment(ccache)
fragment(fast-linker)
fragment(no-gpu)
fragment(no-optional-parts)
fragment(one-cpu-capability)
fragment(no-optimisation)
fragment(precompiled-headers)
