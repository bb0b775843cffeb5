module diffusion
  use grid
  implicit none

contains

  ! One step of diffusion along each row. No heat leaves the plate.
  subroutine diffuse(heat, rate)
    real, intent(inout) :: heat(width, height)
    real, intent(in) :: rate
    real, allocatable :: flux(:)
    integer :: x, y

    allocate (flux(0:width))

    !$acc parallel loop gang private(flux) copy(heat)
    do y = 1, height
      flux(0) = 0
      flux(width) = 0
      do x = 1, width - 1
        flux(x) = rate * (heat(x, y) - heat(x + 1, y))
      end do
      do x = 1, width
        heat(x, y) = heat(x, y) + flux(x - 1) - flux(x)
      end do
    end do
  end subroutine

end module
