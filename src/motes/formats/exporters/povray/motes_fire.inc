// Motes_Fire(Take, System): a glowing medium in the particles' colours, which lights the scene.
// Media do not show inside objects that are not hollow, such as a sky sphere of your own.

#include "motes.inc"

#macro Motes_Fire(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (strlen(Motes_Grid_File))
    #local Light = Motes_Grid_Light * Motes_Gain;
    object {
      Motes_Grid_Hull
      pigment { rgbt 1 }
      interior {
        media {
          emission Light
          // Taking back light as fast as it is given rolls it off toward white, as film does.
          #if (Motes_Tone_Mapped) absorption Light #end
          density { Motes_Colors() }
          Motes_Sampling(1)
        }
        #if (!Motes_Adds)
          media { absorption Motes_Grid_Density density { Motes_Channel(3, 1) } }
        #end
      }
      hollow no_shadow
    }
  #end
  Motes_Glow()
#end
